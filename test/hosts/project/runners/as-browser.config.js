// As projects do whose components have a build for servers and another for browsers.
export default { resolve: { conditions: ['browser'] }, test: { server: { deps: { inline: ['golanes'] } } } };
