import { init } from 'golanes';
import { mountConverter } from './convert/panel.js';
import { find } from './dom.js';
import { mountLanes } from './lanes/panel.js';
import { mountRace } from './race/panel.js';

// Tasks would wait for the module by themselves. Loading it first gives one place to report a failure.
init().then(
  () => {
    mountLanes();
    mountRace();
    mountConverter();
  },
  (error) => {
    Object.assign(find('#load-error'), { hidden: false, textContent: error.message });
    find('main').hidden = true;
  },
);
