const { serve } = require('../serve.js');

/** A tree of pages that link back to the top, with a dead link, a redirect and a page that is busy at first. */
function serveSampleSite() {
  let busy = true;
  return serve(({ url = '/' }, response) => {
    if (url === '/old') return response.writeHead(301, { location: '/a/' }).end();
    if (!/^\/([abc]\/){0,3}$/.test(url)) return response.writeHead(404).end();
    if (url === '/b/' && busy) {
      busy = false;
      return response.writeHead(429, { 'retry-after': '1' }).end();
    }
    const children = url.length < '/a/a/a/'.length ? ['a/', 'b/', 'c/'] : [];
    const links = ['/#top', '/old', '/missing', ...children].map((href) => `<a href="${href}">${href}</a>`);
    response.writeHead(200, { 'content-type': 'text/html' }).end(links.join('\n'));
  });
}

module.exports = { serveSampleSite };
