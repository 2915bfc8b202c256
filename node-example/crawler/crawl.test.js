const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { EventEmitter, once } = require('node:events');
const { test } = require('node:test');
const { promisify } = require('node:util');
const { serve } = require('../serve.js');
const { crawl } = require('./crawl.js');

const html = (text) => (response) => response.writeHead(200, { 'content-type': 'text/html' }).end(text);
const linksTo = (...hrefs) => html(hrefs.map((href) => `<a href="${href}">link</a>`).join(''));
const answer = (status, headers) => (response) => response.writeHead(status, headers).end();

/** Serves `routes`, with `fallback` for other paths, and lists the paths asked for. */
async function site(t, routes, fallback = html('')) {
  const requests = [];
  const { url, close } = await serve((request, response) => {
    requests.push(request.url);
    (routes[request.url] ?? fallback)(response);
  });
  t.after(close);
  const run = (limits, report = () => {}) => crawl(url, { depth: 5, concurrency: 2, rate: 1000, ...limits }, report);
  return { url, requests, run };
}

function deadLinks(pages) {
  return pages.filter((page) => page.error).map((page) => `${new URL(page.url).pathname} ${page.error.message}`);
}

test('fetches each page once, and none too deep or off the site', async (t) => {
  const other = await site(t, {});
  const { requests, run } = await site(t, {
    '/': linksTo('/a', 'a#part', './a', '/moved', '/away', other.url, 'mailto:', 'http://['),
    '/moved': answer(301, { location: '/a' }),
    '/away': answer(302, { location: other.url }),
    '/a': linksTo('/', '/b'),
    '/b': linksTo('/too-deep'),
  });
  assert.deepEqual(deadLinks(await run({ depth: 2 })), []);
  assert.deepEqual(requests.sort(), ['/', '/a', '/away', '/b', '/moved']);
  assert.deepEqual(other.requests, []);
});

test('reads links as a browser does', async (t) => {
  const { requests, run } = await site(t, {
    '/': html(`<base href="/docs/"><A HREF=plain>x</A><area href=' map?a=1&amp;b=2 '><a href="é"><a href=/text>
      <a href=/moved><!-- <a href="comment"> --><script>'<a href="script">'</script>`),
    '/text': (response) => response.writeHead(200, { 'content-type': 'text/plain' }).end('<a href="/no">'),
    '/moved': answer(301, { location: Buffer.from('/docs/é').toString('latin1') }),
  });
  await run();
  assert.deepEqual(requests.sort(), ['/', '/docs/%C3%A9', '/docs/map?a=1&b=2', '/docs/plain', '/moved', '/text']);
});

test('depth is that of the shortest way, even when it is found last', async (t) => {
  const fetched = new EventEmitter();
  const { url, requests, run } = await site(t, {
    '/': linksTo('/slow', '/a'),
    '/a': linksTo('/b'),
    '/b': linksTo('/shared'),
    '/slow': (response) => sharedFetched.then(() => linksTo('/shared')(response)),
    '/shared': linksTo('/leaf'),
  });
  const sharedFetched = once(fetched, `${url}shared`);
  await run({ depth: 3 }, (page) => fetched.emit(page.url));
  assert.deepEqual(requests.sort(), ['/', '/a', '/b', '/leaf', '/shared', '/slow']);
});

test('dead links are reported and stop nothing, and only passing faults are retried', async (t) => {
  const { requests, run } = await site(t, {
    '/': linksTo('/gone', '/broken', '/cut', '/loop', '/fine'),
    '/gone': answer(404),
    '/broken': answer(500),
    '/cut': (response) => response.destroy(),
    '/loop': answer(302, { location: '/back' }),
    '/back': answer(302, { location: '/loop' }),
  });
  assert.deepEqual(deadLinks(await run()), [
    '/gone status 404',
    '/broken status 500',
    '/cut fetch failed',
    '/back a loop of redirects',
  ]);
  const count = (path) => requests.filter((request) => request === path).length;
  assert.deepEqual(['/gone', '/broken', '/fine'].map(count), [1, 4, 1]);
});

test('an endless chain of redirects ends', async (t) => {
  const { requests, run } = await site(t, {}, (response) => answer(302, { location: `/${requests.length}` })(response));
  assert.deepEqual(deadLinks(await run()), ['/20 too many redirects']);
});

test('Retry-After holds back every request to the host', async (t) => {
  const times = [];
  const { requests, run } = await site(t, { '/': linksTo('/busy', '/next') }, (response) => {
    times.push(performance.now());
    (times.length === 1 ? answer(429, { 'retry-after': '1' }) : html(''))(response);
  });
  assert.deepEqual(deadLinks(await run({ concurrency: 1 })), []);
  assert.deepEqual(requests.sort(), ['/', '/busy', '/busy', '/next']);
  assert.ok(times[1] - times[0] >= 1000);
});

test("keeps to the host's concurrency and rate", async (t) => {
  const times = [];
  let open = 0;
  let most = 0;
  const { run } = await site(t, { '/': linksTo(...'abcdef') }, (response) => {
    times.push(performance.now());
    most = Math.max(most, ++open);
    setTimeout(() => {
      open--;
      response.end();
    }, 20);
  });
  const startedAt = performance.now();
  await run({ concurrency: 2, rate: 5 });
  assert.ok(most <= 2);
  assert.ok(times.filter((time) => time - startedAt >= 1000).length >= 2);
});

const cli = (...args) => promisify(execFile)(process.execPath, [require.resolve('./cli.js'), ...args]);

test('with no arguments, the program crawls its own site', async () => {
  const { stdout } = await cli();
  assert.match(stdout, /^dead .*\/missing \(status 404\), linked from http/m);
  assert.match(stdout, /^Fetched: 13\. Dead links: 1\.$/m);
});

test('the program fails when it can fetch nothing, or is given nonsense', async (t) => {
  const { url } = await site(t, {}, answer(404));
  await assert.rejects(cli(url), { code: 1, stdout: /status 404/ });
  await assert.rejects(cli(url, '--depth', 'two'), { code: 2, stderr: /--depth must be a whole number/ });
  await assert.rejects(cli('my-site'), { code: 2, stderr: /must begin with http/ });
});
