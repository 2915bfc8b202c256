require('./cases.cjs')(jest, async () => require('golanes'));
