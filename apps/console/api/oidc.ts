import type { User, UserManager } from 'oidc-client-ts';
import type { SignIn } from '#libs/contract/session';
import { api, bodyOf } from './client.ts';
import { signInWith } from './me.ts';
import { session, signIn, signOut } from './session.ts';

type Provider = NonNullable<SignIn['oidc']>;

const RETURN_PATH = '/signed-in';
const USES_PROVIDER = 'vcm.uses-provider';
const OPTIONAL_SCOPES = ['email', 'profile', 'groups'];

export const readProvider = async (): Promise<Provider | null> => (await bodyOf(api.GET('/v1/sign-in'))).oidc;

async function managerFor({ issuer, clientId }: Provider): Promise<UserManager> {
  const { UserManager, WebStorageStateStore } = await import('oidc-client-ts');
  return new UserManager({
    authority: issuer,
    client_id: clientId,
    redirect_uri: location.origin + RETURN_PATH,
    stateStore: new WebStorageStateStore({ store: sessionStorage }),
    // It would go by the access token, which the API does not take, and fall back on a frame.
    automaticSilentRenew: false,
  });
}

/** Leaves for the provider's pages, by the code flow with PKCE. */
export async function goToProvider(provider: Provider): Promise<void> {
  if (!isSecureContext) throw new Error('Single sign-on needs the console to be served over HTTPS.');
  const manager = await managerFor(provider);
  const { scopes_supported: offered } = await manager.metadataService.getMetadata().catch((cause: unknown) => {
    throw new Error(`The sign-in provider at ${provider.issuer} does not answer this page.`, { cause });
  });
  const scope = ['openid', ...OPTIONAL_SCOPES.filter((each) => offered?.includes(each) ?? each !== 'groups')].join(' ');
  sessionStorage.setItem(USES_PROVIDER, 'true');
  await manager.signinRedirect({ scope, state: location.pathname + location.search });
}

function renewInTime(manager: UserManager, user: User): void {
  if (!user.refresh_token) return;
  const renew = async (): Promise<void> => {
    if (session.value.token !== user.id_token) return;
    const renewed = await manager.signinSilent();
    if (session.value.token !== user.id_token) return manager.removeUser();
    if (!renewed?.id_token || renewed.id_token === user.id_token) return;
    signIn(renewed.id_token);
    renewInTime(manager, renewed);
  };
  const halfOfRestMs = (user.profile.exp * 1000 - Date.now()) / 2;
  // After a failure the token serves until it ends, and the API's refusal then asks for a new sign-in.
  setTimeout(() => void renew().catch(() => undefined), Math.min(Math.max(halfOfRestMs, 1000), 3_600_000));
}

async function finishSignIn(manager: UserManager): Promise<User> {
  const answer = location.href;
  history.replaceState(null, '', '/');
  const user = await manager.signinRedirectCallback(answer);
  history.replaceState(null, '', location.origin + String(user.state));
  await signInWith(user.id_token ?? '');
  return user;
}

/** Takes up the provider's answer, or after a reload goes on renewing the token. */
export async function resumeProviderSession(): Promise<void> {
  const isReturning = location.pathname === RETURN_PATH;
  if (!isReturning && !sessionStorage.getItem(USES_PROVIDER)) return;
  try {
    const provider = await readProvider();
    if (!provider) return;
    const manager = await managerFor(provider);
    const user = await (isReturning ? finishSignIn(manager) : manager.getUser());
    if (user) renewInTime(manager, user);
  } catch (error) {
    if (isReturning) signOut(`Single sign-on failed: ${(error as Error).message}`);
  }
}
