import { createRequire } from 'node:module';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import type { FunctionSizes } from './functions.ts';

export interface FileShape {
  functions: FunctionSizes;
  /** Of the code outside any function. */
  outerComplexity: number;
  /** As written. For Python, dotted, with the imported name at the end. */
  imports: string[];
  hasErrors: boolean;
  /** The text without its comments and docstrings. */
  code: string;
}

const FUNCTION =
  /^(arrow_function|(generator_)?function_(declaration|expression|definition|item)|generator_function|method(_definition|_declaration)?|singleton_method|constructor_declaration|func_literal)$/;
const BRANCH =
  /^((if|for|for_in|enhanced_for|while|do)_(statement|expression)|(catch|elif|except|case|if|for_in)_clause|(ternary|conditional)_expression|(switch|expression|type)_case|switch_label|match_arm|if|unless|elsif|while|until|when|rescue|conditional|(if|unless)_modifier)$/;
const SHORT_CIRCUIT = /^(&&|\|\||\?\?|and|or)$/;
const STATEMENT = /(?<!empty|pass)_statement$|^(lexical|variable|short_var|local_variable|let)_declaration$/;

export type ShapeReader = (text: string, grammar: string) => Promise<FileShape>;

/** Counts nodes of tree-sitter's syntax tree, so comments and layout change nothing. */
export async function openShapeReader(): Promise<ShapeReader> {
  const require = createRequire(import.meta.url);
  const { Parser, Language } = require('@vscode/tree-sitter-wasm') as typeof TreeSitter;
  await Parser.init();
  const languages = new Map<string, TreeSitter.Language>();
  return async (text, grammar) => {
    const language =
      languages.get(grammar) ??
      (await Language.load(require.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`)));
    languages.set(grammar, language);
    const parser = new Parser();
    const tree = parser.setLanguage(language).parse(text);
    try {
      if (tree === null) throw new Error(`tree-sitter did not load its grammar for ${grammar}.`);
      return shapeOf(tree.rootNode, text);
    } finally {
      tree?.delete();
      parser.delete();
    }
  };
}

function shapeOf(root: TreeSitter.Node, text: string): FileShape {
  const outer = { complexity: 1, statements: 0 };
  const functions: (typeof outer)[] = [];
  const imports: string[] = [];
  const comments: TreeSitter.Node[] = [];
  const stack = [{ node: root, owner: outer }];
  for (let item = stack.pop(); item !== undefined; item = stack.pop()) {
    const { node } = item;
    const { type, isNamed } = node;
    if (isComment(node, type)) {
      comments.push(node);
      continue;
    }
    let { owner } = item;
    if (isNamed && FUNCTION.test(type)) functions.push((owner = { complexity: 1, statements: 0 }));
    if ((isNamed ? BRANCH : SHORT_CIRCUIT).test(type)) owner.complexity++;
    const isStatement =
      STATEMENT.test(type) || (isNamed && root.type === 'program' && node.parent?.type === 'body_statement');
    if (isStatement) owner.statements++;
    imports.push(...importsOf(node, type));
    for (const child of node.children) if (child) stack.push({ node: child, owner });
  }
  return {
    functions: {
      complexity: functions.map(({ complexity }) => complexity),
      statements: functions.map(({ statements }) => statements),
    },
    outerComplexity: outer.complexity,
    imports,
    hasErrors: root.hasError,
    code: without(text, comments),
  };
}

function without(text: string, comments: readonly TreeSitter.Node[]): string {
  let [code, at] = ['', 0];
  for (const node of comments.toSorted((a, b) => a.startIndex - b.startIndex)) {
    code += text.slice(at, node.startIndex) + (isWholeBody(node) ? 'pass' : ' ');
    at = node.endIndex;
  }
  return code + text.slice(at);
}

/** Python allows no empty block. */
function isWholeBody({ type, parent }: TreeSitter.Node): boolean {
  if (type !== 'expression_statement' || parent?.type !== 'block') return false;
  return parent.namedChildren.every((child) => child === null || isComment(child, child.type));
}

/** A docstring is a comment in all but form. */
function isComment(node: TreeSitter.Node, type: string): boolean {
  if (type !== 'expression_statement') return type.endsWith('comment');
  return node.namedChildCount === 1 && node.firstChild?.type === 'string';
}

function importsOf(node: TreeSitter.Node, type: string): string[] {
  const field = (name: string): string | undefined => node.childForFieldName(name)?.text;
  const names = (): string[] =>
    node.childrenForFieldName('name').map((name) => name?.text.split(' ')[0] ?? '');
  if (type === 'import_from_statement') {
    const from = field('module_name') ?? '';
    return (names().length > 0 ? names() : ['*']).map(
      (name) => `${from}${from.endsWith('.') ? '' : '.'}${name}`,
    );
  }
  if (type === 'import_statement' || type === 'export_statement' || type === 'import_require_clause') {
    const source = field('source');
    if (source === undefined) return names();
    return node.child(1)?.type === 'type' ? [] : [source.slice(1, -1)];
  }
  const isLoad = type === 'call_expression' && ['require', 'import'].includes(field('function') ?? '');
  const argument = node
    .childForFieldName('arguments')
    ?.namedChildren.find((child) => child?.type !== 'comment');
  return isLoad && argument ? [argument.text.slice(1, -1)] : [];
}
