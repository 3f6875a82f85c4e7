import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { BrowserRouter } from 'react-router';
import { queries } from './api/client.ts';
import { resumeProviderSession } from './api/oidc.ts';
import { App } from './shell/app.tsx';
import { applyTheme, savedTheme } from './shell/theme.tsx';
import './styles/base.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/data.css';

applyTheme(savedTheme());
await resumeProviderSession();

createRoot(document.body.appendChild(document.createElement('div'))).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <BrowserRouter>
        <App />
      </BrowserRouter>
    </QueryClientProvider>
  </StrictMode>,
);
