import type { ReactNode } from 'react';
import { Link } from 'react-router';

interface HeaderProps {
  title: string;
  /** The pages above it: the name and the address of each. */
  trail?: [string, string][];
  badge?: ReactNode;
  about?: ReactNode;
  children?: ReactNode;
}

export function PageHeader({ title, trail, badge, about, children }: HeaderProps): ReactNode {
  return (
    <header className="page-header">
      <title>{`${title} · vcm`}</title>
      <div>
        {trail && (
          <nav aria-label="Breadcrumbs" className="trail">
            {trail.map(([name, to]) => (
              <Link key={to} to={to}>
                {name}
              </Link>
            ))}
          </nav>
        )}
        <div className="row">
          <h1>{title}</h1>
          <span role="status">{badge}</span>
        </div>
        {about && <p className="muted">{about}</p>}
      </div>
      <div className="row">{children}</div>
    </header>
  );
}

interface CardProps {
  title: string;
  about?: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function Card({ title, about, actions, children }: CardProps): ReactNode {
  return (
    <section className="card" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          {about && <p className="muted">{about}</p>}
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </section>
  );
}
