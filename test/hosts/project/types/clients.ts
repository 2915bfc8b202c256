import { consume } from 'golanes/redis';
import { Redis } from 'ioredis';
import { createClient } from 'redis';

for (const client of [createClient(), new Redis()]) consume(client, () => {}, { stream: 'jobs', group: 'workers' });
