import { suggest } from './field-types.ts';
import { type Fault, faultAt, match, type Piece, slice } from './source.ts';
import { NAME } from './tokens.ts';

type Keyed<Key extends string> = Partial<Record<Key, Piece>>;

const PROCESS_KEYS = ['entity', 'status_field', 'states', 'transitions'] as const;
const TRANSITION_KEYS = ['from', 'to', 'evidence', 'role'] as const;

export interface WrittenState {
  name: Piece;
  order: Piece | 'missing' | 'unreadable';
}

export type WrittenTransition = Keyed<(typeof TRANSITION_KEYS)[number]> & { start: Piece };

/** A process as it is written, with no name looked up yet. */
export interface WrittenProcess {
  name: Piece;
  keys: Keyed<(typeof PROCESS_KEYS)[number]>;
  states: WrittenState[];
  transitions: WrittenTransition[];
}

const ENTRY = new RegExp(String.raw`^(?<key>${NAME})\s*:(?<value>.*)$`, 'dus');
const STATE = new RegExp(`^(?<name>${NAME})(?<rest>.*)$`, 'dus');
const ORDER = /^\(\s*order\s*:\s*(?<order>-?\d{1,15})\s*\)$/d;

/** The keys and dashes give the structure, so indentation does not matter and a bad line spoils no other. */
export function readProcess(name: Piece, lines: Piece[], faults: Fault[]): WrittenProcess {
  const process: WrittenProcess = { name, keys: {}, states: [], transitions: [] };
  const complain = (at: Piece, message: string): void => void faults.push(faultAt(at, 'syntax', message));
  const set = <Key extends string>(target: Keyed<Key>, key: Key, at: Piece, value: Piece): void => {
    if (target[key])
      complain(at, `\`${key}\` is given twice. Keep one, or start a new transition with a dash.`);
    target[key] ??= value;
  };
  let section: string | null = null;

  for (const whole of lines) {
    const isItem = whole.text.startsWith('-');
    const line = isItem ? slice(whole, 1) : whole;
    const { key, value } = match(line, ENTRY) ?? {};
    const processKey = PROCESS_KEYS.find((known) => !isItem && known === key?.text);
    const transitionKey = TRANSITION_KEYS.find((known) => known === key?.text);
    if (isItem && section === 'transitions') process.transitions.push({ start: line.text ? line : whole });
    const transition = section === 'transitions' ? process.transitions.at(-1) : undefined;

    if (isItem && section === 'states') process.states.push(...readState(line, complain));
    else if (isItem && !transition) complain(whole, 'A list item belongs under `states:` or `transitions:`.');
    else if (!key || !value) complain(line, 'Expected `key: value`, on one line.');
    else if (processKey) {
      set(process.keys, processKey, key, value);
      section = processKey;
      if ((section === 'states' || section === 'transitions') && value.text !== '')
        complain(value, `Put each of the ${section} on a line of its own, after a dash.`);
    } else if (transitionKey && transition) set(transition, transitionKey, key, value);
    else if (transitionKey) complain(key, 'A transition starts with a dash, under `transitions:`.');
    else
      complain(
        key,
        `Unknown key ${key.text}. ${suggest(key.text, transition ? TRANSITION_KEYS : PROCESS_KEYS)}`,
      );
  }
  return process;
}

function readState(line: Piece, complain: (at: Piece, message: string) => void): WrittenState[] {
  const { name, rest } = match(line, STATE) ?? {};
  if (!name || !rest) {
    complain(line, 'Expected a state, such as `- new (order: 0)`.');
    return [];
  }
  if (rest.text === '') return [{ name, order: 'missing' }];
  const order = match(rest, ORDER)?.order;
  if (!order) complain(rest, 'Expected an order with a whole number, such as `(order: 0)`.');
  return [{ name, order: order ?? 'unreadable' }];
}
