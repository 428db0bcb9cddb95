import { undoAll } from '../../workers/undo.ts';

test('a part that cannot be stopped is reported, and keeps no other running', async () => {
  const stopped: string[] = [];
  const part = (name: string) => async () => stopped.push(name);
  const full = () => Promise.reject(new Error('No space left on device'));
  await expect(undoAll([part('lock'), part('listener'), full, part('workers')])).rejects.toThrow('No space');
  expect(stopped).toEqual(['workers', 'listener', 'lock']);
});
