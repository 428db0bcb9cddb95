import { join } from 'node:path';
import { findMirrors } from '../../../activities/network/mirrors.ts';
import { scratchFolder, write } from '../workspace/project.ts';

test('the mirrors of each package manager are found, and none of the credentials beside them', async () => {
  const HOME = scratchFolder();
  write(HOME, {
    '.npmrc':
      '; registry=https://old.test\nregistry=https://npm.test/\n@a:registry=http://localhost:4873\n//npm.test/:_authToken=SECRET\n',
    '.yarnrc.yml': 'npmRegistryServer: "https://yarn.test"\nnpmAuthToken: SECRET\n',
    '.pip/pip.conf':
      '[global]\nindex-url = https://me:SECRET@pip.test/simple\nextra-index-url =\n  https://pip2.test\n',
    '.config/go/env': 'GOPROXY=https://go.test,direct\n',
    '.cargo/config.toml':
      '[source.crates-io]\nreplace-with = "m"\n[registries.m]\nindex = "sparse+https://cargo.test/"\ntoken = "SECRET"\n',
    '.m2/settings.xml': `<settings><!-- <mirror><url>https://old.test</url></mirror> --><password>SECRET</password>
      <mirrors><mirror><mirrorOf>*</mirrorOf><url>https://maven.test:8443/m</url></mirror></mirrors></settings>`,
  });
  const mirrors = await findMirrors({
    HOME,
    UV_DEFAULT_INDEX: 'https://me:SE@CRET@uv.test/simple',
    OTHER: 'https://no.test',
  });

  expect(mirrors.hosts.filter((host) => /\.test|localhost/.test(host)).toSorted()).toEqual([
    'cargo.test:443',
    'go.test:443',
    'localhost:4873',
    'maven.test:8443',
    'npm.test:443',
    'pip.test:443',
    'pip2.test:443',
    'uv.test:443',
    'yarn.test:443',
  ]);
  expect(mirrors.variables).toEqual({ UV_DEFAULT_INDEX: 'https://uv.test/simple' });
  expect(mirrors.files['.config/pip/pip.conf']).toContain('index-url = https://pip.test/simple\n');
  expect(JSON.stringify(mirrors)).not.toContain('CRET');
});

test.each([
  ['https://conda.test/t/ab-SECRET/main', 'https://conda.test/main'],
  ['https://pip.test/simple?token=SECRET', 'https://pip.test/simple'],
  ['https://dl.cloudsmith.io/SECRET/acme/all/', 'https://dl.cloudsmith.io/acme/all/'],
  ['https://dl.cloudsmith.io/public/acme/all/', 'https://dl.cloudsmith.io/public/acme/all/'],
  ['https://npm-proxy.fury.io/SECRET/acme/', 'https://npm-proxy.fury.io/acme/'],
  ['https://pypi.fury.io/acme/', 'https://pypi.fury.io/acme/'],
])('the mirror %s is handed on as %s', async (given, shown) => {
  const HOME = scratchFolder();
  write(HOME, { '.condarc': `channels:\n  - ${given}\n` });
  const { variables, files } = await findMirrors({ HOME, PIP_INDEX_URL: given });
  expect([variables.PIP_INDEX_URL, files['.condarc']]).toEqual([shown, `channels:\n  - ${shown}\n`]);
});

test('a file that a variable names wins over the one in the home', async () => {
  const HOME = scratchFolder();
  const settings = (host: string) => `registry=https://${host}\nindex-url=https://${host}\n`;
  const [usual, named] = [settings('usual.test'), join(HOME, 'named')];
  write(HOME, { '.npmrc': usual, '.config/pip/pip.conf': usual, named: settings('named.test') });
  const { hosts } = await findMirrors({ HOME, npm_config_userconfig: named, PIP_CONFIG_FILE: named });
  expect(hosts.filter((host) => host.includes('.test'))).toEqual(['named.test:443']);
});
