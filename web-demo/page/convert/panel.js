import { Scheduler } from 'golanes';
import { svg } from 'golanes/report';
import { download, find, findInput, onClick, oncePerFrame, setText } from '../dom.js';
import { count, sizeChange } from '../format.js';
import { Batch } from './batch.js';
import { Row } from './row.js';
import { paintSample } from './samples.js';
import { canEncodeWebp } from './webp.js';

export function mountConverter() {
  const supported = canEncodeWebp();
  find(supported ? '#converter' : '#no-webp').hidden = false;
  if (!supported) return;

  const picker = findInput('#files');
  const downloadAll = /** @type {HTMLButtonElement} */ (find('#download-all'));
  let batch = new Batch();
  /** When the lanes last began to fill. The chart leaves out the idle time before. */
  let busySince = 0;

  const repaint = oncePerFrame(() => {
    const busy = isBusy(batch);
    setText(find('#totals'), totals(batch));
    find('#totals').ariaBusy = `${busy}`;
    downloadAll.disabled = busy || batch.outputs.length === 0;
    if (busy) return;
    const chart = svg(batch.scheduler.timeline().filter(({ startedAt }) => startedAt >= busySince));
    find('#file-chart').replaceChildren(new DOMParser().parseFromString(chart, 'image/svg+xml').documentElement);
  });

  function add(/** @type {File[]} */ files) {
    if (files.length === 0) return;
    if (!isBusy(batch)) busySince = performance.now();
    const list = find('#file-list');
    for (const file of files) {
      const row = new Row(file);
      list.append(row.element);
      batch.convert(file, row).then(repaint);
    }
    find('#file-chart').replaceChildren();
    find('#results').hidden = false;
    repaint();
  }

  acceptDrops(add);
  picker.addEventListener('change', () => {
    add([...(picker.files ?? [])]);
    // Otherwise choosing the same files again would not count as a change.
    picker.value = '';
  });
  onClick('#pick', () => picker.click());
  onClick('#samples', async () => add(await new Scheduler(4).map(Array(12).keys(), paintSample)));
  onClick('#download-all', async () => download(await batch.zip(), 'webp.zip'));
  onClick('#clear-files', () => {
    batch.discard();
    batch = new Batch();
    find('#file-list').replaceChildren();
    find('#results').hidden = true;
    find('#pick').focus();
  });
}

function isBusy(/** @type {Batch} */ { scheduler }) {
  const { running, queued } = scheduler.stats();
  return running + queued > 0;
}

function totals(/** @type {Batch} */ batch) {
  const { running, queued, done, failed } = batch.scheduler.stats();
  if (isBusy(batch)) return `${count(queued)} queued, ${running} running, ${count(done)} done`;
  const counts = `${count(done - failed)} converted${failed > 0 ? `, ${count(failed)} failed` : ''}.`;
  return done > failed ? `${counts} ${sizeChange(batch.bytesBefore, batch.bytesAfter)}.` : counts;
}

/** Takes a drop anywhere, since one that missed the box would make the browser leave the page. */
function acceptDrops(/** @type {(files: File[]) => void} */ add) {
  const box = find('#drop');
  document.addEventListener('dragover', (event) => {
    event.preventDefault();
    box.classList.add('over');
  });
  document.addEventListener('dragleave', () => box.classList.remove('over'));
  document.addEventListener('drop', (event) => {
    event.preventDefault();
    box.classList.remove('over');
    const files = [...(event.dataTransfer?.files ?? [])];
    add(files);
    if (files.length > 0) find('#converter').scrollIntoView({ block: 'nearest' });
  });
}
