"""Makes the headers and the TLS context that identify the gateway to a system."""

from __future__ import annotations

import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from lockgate.systems.auth_settings import Auth, OAuth
from lockgate.systems.http.oauth.access_tokens import AccessTokens
from lockgate.systems.http.oauth.renewals import DirectRenewal, SharedRenewal
from lockgate.systems.http.tls import load_certificate, tls_context
from lockgate.systems.http.transport import Transport
from lockgate.systems.secrets import SecretReader, Secrets
from lockgate.systems.settings import SystemSettings
from lockgate.systems.token_store import Authorization, TokenStore

if TYPE_CHECKING:
    from lockgate.systems.http.oauth.token_service import TokenService


class Credential:
    """Holds the secrets of a system's `read_auth` or `write_auth`, which `setting` names."""

    def __init__(
        self,
        system: str,
        settings: SystemSettings,
        setting: str,
        secrets: Secrets,
        transport: Transport,
        store: TokenStore | None = None,
    ) -> None:
        """Raises ValueError if a secret is not set, or a key cannot be used."""
        self.secrets = SecretReader(f"systems.{system}.{setting}", secrets)
        self.tls: ssl.SSLContext | None = None  # if it has a client certificate
        self.authorization: Authorization | None = None  # if it has a refresh token
        self._timeout = settings.timeout.total_seconds()
        self._headers: dict[str, str] = {}
        self._oauth: tuple[OAuth, AccessTokens] | None = None
        auth: Auth | None = getattr(settings, setting)
        if auth is None:
            return
        for name, variable in auth.headers_env.items():
            self._headers[name] = self.secrets.line(f"headers_env.{name}", variable)
        if auth.bearer_env:
            self._headers["Authorization"] = f"Bearer {self.secrets.line('bearer_env', auth.bearer_env)}"
        if auth.user_env:
            self._headers["Authorization"] = self.secrets.basic(auth.user_env, auth.password_env)
        if auth.certificate:
            self.tls = tls_context(settings.ca_file)
            load_certificate(self.tls, auth.certificate, self.secrets)
        if auth.oauth:
            from lockgate.systems.http.oauth.token_service import TokenService  # its libraries are slow to import

            tls = self._token_service_tls(auth, auth.oauth, settings.ca_file)
            service = TokenService(auth.oauth, self.secrets, transport, tls)
            renewal = self._renewal(system, auth.oauth, service, store)
            self._oauth = auth.oauth, AccessTokens(self.secrets.place, renewal)

    async def headers(self, deadline: float) -> Mapping[str, str]:
        """Returns the headers to send. Raises only `httpx.ConnectError`: without them, nothing is sent."""
        if self._oauth is None:
            return self._headers
        oauth, tokens = self._oauth
        return {**self._headers, oauth.header: oauth.header_value(await tokens.get(deadline))}

    def invalidate(self, refused: Mapping[str, str]) -> bool:
        """Drops the token in the headers that met a 401. Returns whether the next call will carry another."""
        if self._oauth is None:
            return False
        oauth, tokens = self._oauth
        tokens.forget(lambda token: oauth.header_value(token) == refused[oauth.header])
        return True

    def redact(self, text: str) -> str:
        return self.secrets.redact(text)

    async def close(self) -> None:
        if self._oauth:
            await self._oauth[1].close(2 * self._timeout if self.authorization else 0)

    def _token_service_tls(self, auth: Auth, oauth: OAuth, system_ca_file: Path | None) -> ssl.SSLContext | None:
        """Builds the TLS context for the token service, or returns None if the default will do.

        A private system often has a public token service, so its `ca_file` only adds to the machine's trust.
        """
        if not (oauth.ca_file or system_ca_file or auth.certificate):
            return None
        context = tls_context(oauth.ca_file or system_ca_file, beside_the_machines=not oauth.ca_file)
        if auth.certificate:
            load_certificate(context, auth.certificate, self.secrets)
        return context

    def _renewal(
        self, system: str, oauth: OAuth, service: TokenService, store: TokenStore | None
    ) -> DirectRenewal | SharedRenewal:
        if not oauth.refresh_token_env:
            return DirectRenewal(service, self.secrets, self._timeout)
        if store is None:
            raise ValueError(f"{self.secrets.place} has a refresh token, which needs the gateway's database.")
        first_token = self.secrets.line("oauth.refresh_token_env", oauth.refresh_token_env)
        self.authorization = Authorization(system, oauth.refresh_token_env, service.client_id, first_token)
        store.watch(self.authorization)
        return SharedRenewal(service, self.secrets, self._timeout, store, self.authorization)
