import type { Config } from '../../config/load.ts';
import { renderTemplate, type TemplateView } from '../../config/template.ts';
import type { Author } from '../workspace/history.ts';

/** `git.author` is a template for issues. A run fills it with what it has in their place, and has no URL. */
export function runAuthor({ git: { author } }: Config, view: Omit<TemplateView, 'url'>): Author {
  const fill = (template: string): string => renderTemplate(template, { ...view, url: '' });
  return { name: fill(author.name), email: fill(author.email) };
}
