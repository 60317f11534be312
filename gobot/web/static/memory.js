// What this browser remembers between visits. One that refuses storage just forgets.

export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(`gobot.${name}`));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(`gobot.${name}`, JSON.stringify(value));
  } catch {}
}
