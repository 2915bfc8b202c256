/** Resolves with the names of the globals that `work` adds, removes or changes. */
export async function globalsChangedBy(work) {
  // Reading a global can define it, and others: Node makes many of them on first use.
  for (const name of Reflect.ownKeys(globalThis)) if (name !== 'localStorage') globalThis[name];
  const before = Object.getOwnPropertyDescriptors(globalThis);
  await work();
  const after = Object.getOwnPropertyDescriptors(globalThis);
  const same = (name) => ['value', 'get', 'set'].every((part) => Object.is(before[name][part], after[name][part]));
  return Reflect.ownKeys({ ...before, ...after })
    .filter((name) => !(before[name] && after[name] && same(name)))
    .map(String);
}
