// Part of `npm run bench`. By itself: `node test/bench/speed/confinement.mjs`.
import { once } from 'node:events';
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { createIsolation } from '../../../dist/activities/process/isolation.js';
import { createRedactor } from '../../../dist/activities/secrets/redactor.js';
import { withShell } from '../../../dist/activities/validation/shell.js';

const MODULES = fileURLToPath(new URL('../../../node_modules', import.meta.url));
const PACKAGES = 150;
const [STARTS, INSTALLS] = [21, 5];
/** On loopback, but not among the names that skip the proxy. */
const REGISTRY = '127.0.0.2';

/** What confinement adds to a command that has the network, and to a cold `npm ci` from a registry with no latency. */
export async function timeConfinement() {
  const root = await mkdtemp(join(tmpdir(), 'pawl-confinement-'));
  const site = { path: join(root, 'app'), gitDirs: [], stateDir: join(root, 'state') };
  await mkdir(site.path);
  const registry = await serveRegistry(root, site.path);
  try {
    const env = {
      PATH: process.env.PATH,
      NODE_EXTRA_CA_CERTS: registry.certificate,
      NPM_CONFIG_REGISTRY: registry.url,
    };
    const shells = {};
    for (const mode of ['off', 'auto']) {
      const host = {
        isolation: await createIsolation({ mode, hidden: [], env }),
        env,
        redactor: createRedactor([]),
      };
      const settings = {
        passEnv: ['NPM_CONFIG_REGISTRY'],
        env: { NPM_CONFIG_CAFILE: registry.certificate, NPM_CONFIG_FETCH_RETRIES: '0' },
        caches: [],
        network: true,
        timeoutMs: 600_000,
      };
      shells[mode] = async (command) => {
        for (const old of [site.stateDir, join(site.path, 'node_modules')])
          await rm(old, { recursive: true, force: true });
        const start = performance.now();
        const ran = await withShell(host, site, settings, new AbortController().signal, (shell) =>
          shell(command),
        );
        if (ran.result.outcome !== 'passed') throw new Error(ran.output);
        return performance.now() - start;
      };
    }
    /** The two take turns, so that other load falls on both. */
    async function medians(command, times) {
      const pairs = [];
      while (pairs.length < times) pairs.push([await shells.off(command), await shells.auto(command)]);
      const [directMs, confinedMs] = [0, 1].map(
        (side) => pairs.map((pair) => pair[side]).toSorted((a, b) => a - b)[times >> 1],
      );
      return { directMs, confinedMs };
    }
    const quietly = '--no-audit --no-fund --no-update-notifier';
    await shells.off(`npm install --package-lock-only ${quietly}`);
    const [start, install] = [await medians('true', STARTS), await medians(`npm ci ${quietly}`, INSTALLS)];
    return {
      addedMs: start.confinedMs - start.directMs,
      installRatio: install.confinedMs / install.directMs,
      start,
      install: { ...install, packages: PACKAGES, megabytes: registry.bytes / 1e6 },
    };
  } finally {
    registry.server.close();
    await rm(root, { recursive: true, force: true });
  }
}

/** Serves the files of Pawl's own dependencies over HTTPS, and makes `app` depend on them. */
async function serveRegistry(root, app) {
  const run = execa({ cwd: root });
  // Through a proxy, npm checks an address's certificate against `localhost`.
  const subject = ['-subj', '/CN=registry', '-addext', `subjectAltName=IP:${REGISTRY},DNS:localhost`];
  await run`openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem ${subject}`;
  const tarballs = new Map();
  for (const name of (await readdir(MODULES)).filter((one) => /^[a-z]/.test(one)).slice(0, PACKAGES)) {
    await cp(join(MODULES, name), join(root, 'package', 'files'), { recursive: true });
    await writeFile(join(root, 'package', 'package.json'), JSON.stringify({ name, version: '1.0.0' }));
    tarballs.set(name, (await run({ encoding: 'buffer', stripFinalNewline: false })`tar cz package`).stdout);
    await rm(join(root, 'package'), { recursive: true });
  }
  const certificate = join(root, 'cert.pem');
  const [key, cert] = [await readFile(join(root, 'key.pem')), await readFile(certificate)];
  const server = createServer({ key, cert }, (request, reply) =>
    reply.end(tarballs.get(request.url.slice(1, -4))),
  );
  await once(server.listen(0, REGISTRY), 'listening');
  const url = `https://${REGISTRY}:${server.address().port}`;
  const dependencies = Object.fromEntries([...tarballs.keys()].map((name) => [name, `${url}/${name}.tgz`]));
  await writeFile(join(app, 'package.json'), JSON.stringify({ name: 'app', dependencies }));
  return {
    server,
    url,
    certificate,
    bytes: [...tarballs.values()].reduce((sum, { length }) => sum + length, 0),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(await timeConfinement());
