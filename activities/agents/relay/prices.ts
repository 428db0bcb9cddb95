import type { Tokens } from './usage.ts';

/** US dollars for a million tokens. Both kinds of cached token default to `input`. */
export interface Price {
  input: number;
  output: number;
  cachedInput?: number;
  cacheWrite?: number;
}

/** Above every model that Claude Code or Codex offers, so that a cap in dollars is met early rather than late. */
export const UNKNOWN_PRICE: Price = { input: 20, output: 100, cachedInput: 2, cacheWrite: 25 };

/** Models that are newer than the price list, each with a listed one that Claude Code prices the same. */
const PRICED_AS: Readonly<Record<string, string>> = {
  'claude-opus-5-6': 'claude-opus-5-5',
  'claude-sonnet-5-6': 'claude-sonnet-5-5',
  'claude-fable-5-2': 'claude-fable-5-1',
};

/** The cost of one run of a model. Null if the model has no price. */
export type PriceList = (model: string, tokens: Tokens, tier?: string) => number | null;

/** `own` comes before the list that ships with the library. Nothing is fetched. */
export async function loadPrices(own: Readonly<Record<string, Price>> = {}): Promise<PriceList> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  return (model, tokens, tier) => {
    // A gateway puts its maker before a model's name, and a maker puts a date after it.
    const bare = model.replace(/^.*(\/|anthropic\.)/, '');
    const undated = bare.replace(/-\d{4}-?\d\d-?\d\d$/, '');
    const price = [model, bare, undated].map((name) => Object.hasOwn(own, name) && own[name]).find(Boolean);
    if (price) return costAt(price, tokens);

    const usage = {
      input_tokens: tokens.input,
      cache_read_tokens: tokens.cachedInput,
      cache_write_tokens: tokens.cacheWrite,
      cache_write_1h_tokens: tokens.longCacheWrite,
      output_tokens: tokens.output,
    };
    const options = tier === undefined ? {} : { priceContext: { service_tier: tier } };
    const standIn = Object.hasOwn(PRICED_AS, undated) && PRICED_AS[undated];
    const listed = calcPrice(usage, bare, options) ?? (standIn ? calcPrice(usage, standIn, options) : null);
    return listed?.total_price ?? null;
  };
}

export function costAt(price: Price, { input, cachedInput, cacheWrite, output }: Tokens): number {
  const perMillion =
    (input - cachedInput - cacheWrite) * price.input +
    cachedInput * (price.cachedInput ?? price.input) +
    cacheWrite * (price.cacheWrite ?? price.input) +
    output * price.output;
  return perMillion / 1e6;
}
