import { useEffect, useRef, type ReactNode } from 'react';
import { Link, NavLink, useLocation, useNavigate } from 'react-router';
import { followClusters, live } from '../api/live-clusters.ts';
import { useMe } from '../api/me.ts';
import { signOut } from '../api/session.ts';
import { useStore } from '../api/store.ts';
import logo from '../logo.svg';
import { Badge } from '../ui/badge.tsx';
import { ThemeSelect } from './theme.tsx';

function Connection(): ReactNode {
  const { clusters, error } = useStore(live);
  const isLive = clusters && !error;
  return <Badge tone={isLive ? 'good' : 'busy'}>{isLive ? 'Live' : 'Connecting'}</Badge>;
}

/** What is round every page. */
export function Frame({ children }: { children: ReactNode }): ReactNode {
  const me = useMe();
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  const navigate = useNavigate();
  useEffect(followClusters, []);
  // The link that had the focus may have gone with its page.
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname]);
  const leave = (): void => {
    signOut();
    void navigate('/');
  };
  return (
    <div className="frame">
      <a href="#main" className="skip">
        Skip to the page
      </a>
      <aside>
        <div className="row spread">
          <Link to="/" className="brand">
            <img src={logo} alt="" width={26} height={26} /> vcm
          </Link>
          <Connection />
        </div>
        <nav aria-label="Main">
          <NavLink to="/">Clusters</NavLink>
          <NavLink to="/tenants">Tenants</NavLink>
          {me.platform && (
            <>
              <span className="group">Platform</span>
              <NavLink to="/platform/administrators">Administrators</NavLink>
              <NavLink to="/platform/keys">Platform keys</NavLink>
              <NavLink to="/platform/audit">Audit log</NavLink>
            </>
          )}
          <span className="group">Help</span>
          <a href="/docs" target="_blank" rel="noreferrer">
            API reference
          </a>
        </nav>
        <div className="account">
          <strong title={me.name}>{me.name}</strong>
          {me.platform && <span className="note">Platform administrator</span>}
          <div className="row">
            <ThemeSelect />
            <button onClick={leave}>Sign out</button>
          </div>
        </div>
      </aside>
      <main id="main" ref={main} tabIndex={-1}>
        {children}
      </main>
    </div>
  );
}
