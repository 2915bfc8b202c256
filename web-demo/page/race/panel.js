import { find, findInput, onClick, setText } from '../dom.js';
import { count } from '../format.js';
import { createCard, DURATION, showRacer } from './card.js';
import { Racer } from './racer.js';

/** @type {{ title: string, concurrency: number | 'auto' }[]} */
const ENTRANTS = [
  { title: 'One at a time', concurrency: 1 },
  { title: 'Unbounded', concurrency: Infinity },
  { title: 'A fixed 20', concurrency: 20 },
  { title: 'Auto', concurrency: 'auto' },
];
const SAMPLE_EVERY = 200;

export function mountRace() {
  const capacity = findInput('#capacity');
  const cards = ENTRANTS.map(createCard);
  const lineUp = () => ENTRANTS.map(({ concurrency }) => new Racer(concurrency, capacity.valueAsNumber));
  let racers = lineUp();
  /** @type {number | undefined} Set while a race is on. */
  let ticker;

  function show() {
    const best = Math.max(...racers.map(({ succeeded }) => succeeded));
    for (const [i, racer] of racers.entries()) showRacer(cards[i], racer, best);
    setText(find('#start-race'), ticker === undefined ? 'Start the race' : 'Stop the race');
  }

  function start() {
    racers = lineUp();
    const began = performance.now();
    ticker = window.setInterval(() => {
      const time = performance.now() - began;
      for (const racer of racers) racer.sample(time, capacity.valueAsNumber);
      if (time >= DURATION) stop();
      else show();
    }, SAMPLE_EVERY);
    for (const racer of racers) racer.start();
    setText(find('#verdict'), 'Racing. Drag the capacity down to 4, where even 20 at once is too many.');
    show();
  }

  function stop() {
    clearInterval(ticker);
    ticker = undefined;
    for (const racer of racers) racer.stop();
    setText(find('#verdict'), verdict(racers));
    show();
  }

  onClick('#start-race', () => (ticker === undefined ? start() : stop()));
  capacity.addEventListener('input', () => setText(find('#capacity-value'), capacity.value));
  // A hidden tab slows the timers that the services are made of.
  document.addEventListener('visibilitychange', () => ticker !== undefined && stop());

  setText(find('#capacity-value'), capacity.value);
  find('#racers').append(...cards);
  show();
}

function verdict(/** @type {Racer[]} */ racers) {
  const [first, second] = racers
    .map(({ succeeded }, i) => ({ succeeded, title: ENTRANTS[i].title }))
    .sort((a, b) => b.succeeded - a.succeeded);
  if (first.succeeded === second.succeeded) return 'The race ended in a tie.';
  const runnerUp = `${second.title} came second, with ${count(second.succeeded)}.`;
  return `${first.title} won, with ${count(first.succeeded)} calls. ${runnerUp}`;
}
