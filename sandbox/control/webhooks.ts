import { createHmac, randomUUID } from 'node:crypto';
import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Credentials } from '../credentials.ts';
import type { Settings } from './settings.ts';

export interface Delivery {
  /** Copies of one event share it. */
  id: string;
  service: 'linear' | 'github';
  event: string;
  action?: string;
  subject: string;
  /** When the event happened. */
  at: string;
  outcome: 'pending' | 'dropped' | 'answered' | 'failed';
  status?: number;
  error?: string;
}

type Event = Pick<Delivery, 'service' | 'event' | 'subject'>;
type Payload = { action?: string } & Record<string, unknown>;

const PATIENCE_MS = { linear: 5_000, github: 10_000 };

/** Signs and sends both services' webhooks. A failed delivery is not tried again. */
export class Webhooks {
  readonly deliveries: Delivery[] = [];
  readonly #settings: Settings;
  readonly #keys: Credentials;
  readonly #signal: AbortSignal;

  constructor(settings: Settings, keys: Credentials, signal: AbortSignal) {
    this.#settings = settings;
    this.#keys = keys;
    this.#signal = signal;
  }

  send(event: Event, payload: Payload): void {
    const { copies, drop } = this.#settings.webhooks;
    const first = { ...event, id: randomUUID(), at: new Date().toISOString(), action: payload.action };
    if (drop) {
      this.deliveries.push({ ...first, outcome: 'dropped' });
      return;
    }
    // A late delivery shows things as they were when the event happened.
    const snapshot = structuredClone(payload);
    for (let copy = 0; copy < copies; copy++) {
      const delivery: Delivery = { ...first, outcome: 'pending' };
      this.deliveries.push(delivery);
      this.#post(delivery, snapshot).then(
        (status) => Object.assign(delivery, { outcome: 'answered', status }),
        (error: Error) => Object.assign(delivery, { outcome: 'failed', error: error.message }),
      );
    }
  }

  async #post({ id, service, event }: Delivery, payload: Payload): Promise<number | undefined> {
    const { delayMs, target } = this.#settings.webhooks;
    await sleep(delayMs, undefined, { signal: this.#signal });
    const body = JSON.stringify(
      service === 'linear' ? { ...payload, webhookTimestamp: Date.now() } : payload,
    );
    const signature = createHmac('sha256', this.#keys[service].webhookSecret).update(body).digest('hex');
    const headers = {
      linear: { 'linear-delivery': id, 'linear-event': event, 'linear-signature': signature },
      github: {
        'x-github-delivery': id,
        'x-github-event': event,
        'x-hub-signature-256': `sha256=${signature}`,
      },
    }[service];
    return new Promise((resolve, reject) => {
      const post = request(new URL(`/webhooks/${service}`, target), {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        // A kept connection to a Pawl that has since restarted would lose a delivery unasked.
        agent: false,
        timeout: PATIENCE_MS[service],
        signal: this.#signal,
      });
      post.on('response', (response) => resolve(response.resume().statusCode));
      post.on('timeout', () => post.destroy(new Error(`No answer within ${PATIENCE_MS[service]} ms`)));
      post.on('error', reject).end(body);
    });
  }
}
