import { isDeepStrictEqual } from 'node:util';
import type { ThreadSpend } from '../../../workflows/shared/ledger.ts';
import { costAt, type PriceList, UNKNOWN_PRICE } from './prices.ts';
import { type Answer, type AnswerReader, charactersIn, NO_TOKENS, type Tokens } from './usage.ts';

const CHARACTERS_PER_TOKEN = 4;

export interface Counted {
  /** Of the whole thread. */
  spend: ThreadSpend;
  /** The model that has written the most, since an agent gives small jobs to others. */
  answeredBy: string;
}

/** One answer as it is being counted. Each method resolves once what it changed is on disk. */
export interface Call {
  take(event: unknown): Promise<void>;
  /** Estimates what the provider never counted, as when the answer was cut off. */
  end(): Promise<void>;
}

interface Asked {
  model: string;
  /** The length of the request. */
  characters: number;
}

/** Adds each answer of one try to what its thread had spent before. */
export class Tally {
  readonly #before: ThreadSpend;
  readonly #prices: PriceList;
  readonly #save: (counted: Counted) => Promise<void>;
  readonly #runs = new Map<Asked, { model: string; tokens: Tokens; cost: number | null }[]>();
  #latest = { characters: 0, input: 0 };

  constructor(before: ThreadSpend, prices: PriceList, save: (counted: Counted) => Promise<void>) {
    this.#before = before;
    this.#prices = prices;
    this.#save = save;
  }

  begin(asked: Asked, read: AnswerReader): Call {
    let answer: Answer = {};
    let written = 0;
    return {
      take: async (event) => {
        const { runs } = answer;
        answer = { ...answer, ...read(event, answer) };
        written += charactersIn(event);
        if (!isDeepStrictEqual(runs, answer.runs)) await this.#count(asked, answer);
      },
      end: async () => {
        if (answer.settled) return;
        const known = answer.runs?.[0] ?? this.#guessInput(asked);
        const output = Math.max(known.output, Math.ceil(written / CHARACTERS_PER_TOKEN));
        await this.#count(asked, { ...answer, runs: [{ ...known, output }] });
      },
    };
  }

  spend(): ThreadSpend {
    const before = this.#before;
    const runs = [...this.#runs.values()].flat();
    if (runs.length === 0) return before;
    const sum = (part: (run: (typeof runs)[number]) => number): number =>
      runs.reduce((total, run) => total + part(run), 0);
    const unpriced = runs.find(({ cost }) => cost === null)?.model ?? before.unpriced;
    return {
      costUsd: (before.costUsd ?? 0) + sum(({ cost, tokens }) => cost ?? costAt(UNKNOWN_PRICE, tokens)),
      inputTokens: (before.inputTokens ?? 0) + sum(({ tokens }) => tokens.input),
      outputTokens: (before.outputTokens ?? 0) + sum(({ tokens }) => tokens.output),
      ...(unpriced !== undefined && { unpriced }),
    };
  }

  /** A request repeats the one before it, which the provider has cached, and adds to its end. */
  #guessInput({ characters }: Asked): Tokens {
    const repeated = characters >= this.#latest.characters ? this.#latest : { characters: 0, input: 0 };
    const added = Math.ceil((characters - repeated.characters) / CHARACTERS_PER_TOKEN);
    return { ...NO_TOKENS, input: repeated.input + added, cachedInput: repeated.input };
  }

  #count(asked: Asked, answer: Answer): Promise<void> {
    const runs = (answer.runs ?? []).map(({ model = answer.model ?? asked.model, ...tokens }) => ({
      // The name is shown to people, and a gateway may only repeat what the agent sent.
      model: model.replaceAll(/[^\w.:/@[\]-]/g, '?').slice(0, 100),
      tokens,
      cost: this.#prices(model, tokens, answer.tier),
    }));
    this.#runs.set(asked, runs);
    this.#latest = { characters: asked.characters, input: runs.at(-1)?.tokens.input ?? 0 };
    return this.#save({ spend: this.spend(), answeredBy: this.#mainModel() });
  }

  #mainModel(): string {
    const written = new Map<string, number>();
    for (const { model, tokens } of [...this.#runs.values()].flat()) {
      written.set(model, (written.get(model) ?? 0) + tokens.output);
    }
    return [...written].toSorted((a, b) => b[1] - a[1])[0]?.[0] ?? '';
  }
}
