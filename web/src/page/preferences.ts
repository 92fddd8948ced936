// The user's choices. They are kept in the browser, and the address may override some.

const STORED_AS = "byteglot preferences";

const defaults = {
  from: "",
  to: "",
  device: "auto",
  /** Empty means all. */
  members: "",
  beam: "4",
  /** Empty means the language's default. */
  spelling: "",
  /** Empty means the browser's. */
  interface: "",
  /** "light" or "dark". Empty means the system's. */
  theme: "",
};

export type Preferences = typeof defaults;

function stored(): Partial<Preferences> {
  try {
    return JSON.parse(localStorage.getItem(STORED_AS) ?? "{}");
  } catch {
    return {};
  }
}

const IN_ADDRESS = ["from", "to", "device"] as const;
const address = new URLSearchParams(location.search);

export const preferences: Preferences = { ...defaults, ...stored() };
for (const name of IN_ADDRESS) preferences[name] = address.get(name) ?? preferences[name];

export function prefer(changes: Partial<Preferences>): void {
  Object.assign(preferences, changes);
  // An address that still named the old choice would bring it back at the next reload.
  for (const name of IN_ADDRESS) if (name in changes) address.set(name, preferences[name]);
  try {
    if (`${address}`) history.replaceState(null, "", `?${address}`);
    localStorage.setItem(STORED_AS, JSON.stringify({ ...stored(), ...changes }));
  } catch {
    // With storage blocked, a choice lasts until the page closes.
  }
}
