import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode, SubmitEvent } from 'react';
import { ApiError } from '../api/client.ts';
import { signInWith } from '../api/me.ts';
import { goToProvider, readProvider } from '../api/oidc.ts';
import logo from '../logo.svg';
import { Entries, Input } from '../ui/fields.tsx';
import { Alert } from '../ui/states.tsx';

export function SignIn({ notice }: { notice?: string }): ReactNode {
  const { data: provider } = useQuery({ queryKey: ['provider'], queryFn: readProvider });
  const { mutate: attempt, error } = useMutation({ mutationFn: (signIn: () => Promise<void>) => signIn() });
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const key = new Entries(event.currentTarget).text('key');
    attempt(() => signInWith(key));
  };
  const isRefused = error instanceof ApiError && error.status === 401;
  const trouble = isRefused ? 'That key is unknown, expired or revoked.' : (error?.message ?? notice);
  return (
    <main className="sign-in">
      <title>Sign in · vcm</title>
      <form className="card form" onSubmit={submit}>
        <img src={logo} alt="" width={44} height={44} />
        <div>
          <h1>Sign in to vcm</h1>
          <p className="muted">A Kubernetes cluster for every team.</p>
        </div>
        {trouble && <Alert>{trouble}</Alert>}
        {provider && (
          <>
            <button type="button" className="primary" onClick={() => attempt(() => goToProvider(provider))}>
              Continue with single sign-on
            </button>
            <div className="divider">or</div>
          </>
        )}
        <Input
          label="API key"
          name="key"
          type="password"
          required
          autoFocus
          hint="It is kept until you close this tab."
        />
        <button className={provider ? undefined : 'primary'}>Sign in</button>
      </form>
    </main>
  );
}
