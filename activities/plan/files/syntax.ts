import { extname } from 'node:path';
import { parse, type ParserOptions, type ParserPlugin } from '@babel/parser';
import { parseAllDocuments } from 'yaml';
import { messageOf } from '../../failures.ts';

export type Syntax = { outcome: 'passed' | 'not checked' } | { outcome: 'failed'; problem: string };

/** Throws if the text does not parse. */
type Parser = (text: string, name: string) => unknown;

function script(sourceType: ParserOptions['sourceType'], ...plugins: ParserPlugin[]): Parser {
  return (text) => parse(text, { sourceType, plugins });
}

function typescript(...plugins: ParserPlugin[]): Parser {
  return (text, name) => {
    const language: ParserPlugin = ['typescript', { dts: /\.d\.[cm]?ts$/.test(name) }];
    const all: ParserPlugin[] = [language, 'decorators-legacy', 'decoratorAutoAccessors', ...plugins];
    // What looks like an export of nothing may be a type that another file declares.
    return parse(text, { sourceType: 'module', allowUndeclaredExports: true, plugins: all });
  };
}

const yaml: Parser = (text) => {
  for (const document of parseAllDocuments(text, { logLevel: 'error' })) {
    if (document.errors[0]) throw document.errors[0];
    // An alias without its anchor shows only now.
    document.toJS();
  }
};

const PARSERS: Readonly<Record<string, Parser>> = {
  '.json': (text) => JSON.parse(text),
  '.yaml': yaml,
  '.yml': yaml,
  '.js': script('unambiguous', 'jsx'),
  '.jsx': script('unambiguous', 'jsx'),
  '.mjs': script('module'),
  '.cjs': script('commonjs'),
  '.ts': typescript(),
  '.mts': typescript(),
  '.cts': typescript(),
  '.tsx': typescript('jsx'),
};

/** Parses a file by its extension, and runs none of it. */
export function checkSyntax(name: string, content: Uint8Array): Syntax {
  const parser = PARSERS[extname(name).toLowerCase()];
  if (parser === undefined) return { outcome: 'not checked' };
  try {
    parser(new TextDecoder('utf-8', { fatal: true }).decode(content), name);
    return { outcome: 'passed' };
  } catch (error) {
    return { outcome: 'failed', problem: messageOf(error) };
  }
}
