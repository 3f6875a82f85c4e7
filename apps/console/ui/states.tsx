import type { ReactNode } from 'react';

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <h3>{title}</h3>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Alert({ children }: { children: ReactNode }): ReactNode {
  return (
    <div role="alert" className="notice bad">
      {children}
    </div>
  );
}

export const Loading = (): ReactNode => (
  <div role="status" className="empty loading">
    Loading…
  </div>
);

export interface Source<Data> {
  data?: Data;
  error?: Error | null;
  refetch?: () => unknown;
}

/** What was last read stays on screen under an error. */
export function Loaded<Data>({
  from,
  children,
}: {
  from: Source<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error, refetch } = from;
  return (
    <>
      {error && (
        <Alert>
          {error.message}
          {refetch && <button onClick={() => refetch()}>Try again</button>}
        </Alert>
      )}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
