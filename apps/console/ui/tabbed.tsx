import type { ReactNode } from 'react';
import { NavLink, useParams } from 'react-router';
import { NotFound } from './not-found.tsx';

/** The first tab is at `base`, and each other one at its name below that. One that is `false` is left out. */
export function Tabbed({ base, tabs }: { base: string; tabs: Record<string, ReactNode> }): ReactNode {
  const { tab } = useParams();
  const names = Object.keys(tabs).filter((name) => Boolean(tabs[name]));
  const current = names.find((name) => !tab || name.toLowerCase() === tab);
  return (
    <>
      <nav aria-label="Sections" className="tabs">
        {names.map((name, index) => (
          <NavLink key={name} end to={index === 0 ? base : `${base}/${name.toLowerCase()}`}>
            {name}
          </NavLink>
        ))}
      </nav>
      <div key={base} className="stack">
        {current ? tabs[current] : <NotFound />}
      </div>
    </>
  );
}
