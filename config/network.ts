import { listOf, text } from './values.ts';

/** Hosts that a confined process may reach. */
export const hostsSchema = listOf(text).default([]);
