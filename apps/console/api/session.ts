import { Store } from './store.ts';

const TOKEN = 'vcm.token';

/** The credential lasts as long as the tab. `notice` says why there is none. */
export const session = new Store<{ token?: string; notice?: string }>({
  token: sessionStorage.getItem(TOKEN) ?? undefined,
});

export function signIn(token: string): void {
  sessionStorage.setItem(TOKEN, token);
  session.set({ token });
}

export function signOut(notice?: string): void {
  sessionStorage.clear();
  session.set({ notice });
}
