const assert = require('node:assert/strict');
const { devNull } = require('node:os');
const { test } = require('node:test');
const { convert } = require('./convert.js');

test('a source that cannot be read as a file is refused with the cause', async () => {
  await assert.rejects(convert(devNull), /not a regular file/);
  await assert.rejects(convert(Buffer.from('café.png', 'latin1').toString()), /name is not UTF-8/);
});
