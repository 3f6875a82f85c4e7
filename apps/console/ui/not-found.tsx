import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Empty } from './states.tsx';

export const NotFound = ({ what = 'such page' }: { what?: string }): ReactNode => (
  <div className="card">
    <Empty title={`There is no ${what}`}>
      It may have been deleted, or your role may not let you see it. <Link to="/">Back to your clusters</Link>
    </Empty>
  </div>
);
