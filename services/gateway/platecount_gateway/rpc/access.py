"""AccessService."""

from platecount.v1 import access_pb2 as api
from platecount.v1.access_pb2_grpc import AccessServiceServicer
from platecount_gateway.access import accounts, tokens
from platecount_gateway.access.callers import Caller, caller, role_named
from platecount_gateway.access.sessions import Sessions
from platecount_gateway.outputs import webhooks
from platecount_gateway.records.documents import timestamp
from platecount_gateway.records.kinds import TOKENS, USERS
from platecount_gateway.records.lab import Lab
from platecount_gateway.rpc.handlers import Handlers


class Access(Handlers, AccessServiceServicer):
    def __init__(self, lab: Lab, sessions: Sessions) -> None:
        super().__init__(lab)
        self._sessions = sessions

    def LogIn(self, request: api.LogInRequest, context: object) -> api.LogInResponse:
        if request.id_token:
            session = self._sessions.log_in_with(request.id_token)
        else:
            session = self._sessions.log_in(request.name, request.password)
        expires = timestamp(session.expires)
        return api.LogInResponse(
            token=session.secret, expire_time=expires, caller=_message(session.caller)
        )

    def GetLogInOptions(
        self, request: api.GetLogInOptionsRequest, context: object
    ) -> api.LogInOptions:
        provider = self._sessions.provider
        return (
            api.LogInOptions(oidc_issuer=provider.issuer, oidc_client_id=provider.client_id)
            if provider
            else api.LogInOptions()
        )

    def Reauthenticate(self, request: api.ReauthenticateRequest, context: object) -> api.Caller:
        return _message(self._sessions.reauthenticate(caller(), request.password, request.id_token))

    def LogOut(self, request: api.LogOutRequest, context: object) -> api.LogOutResponse:
        self._sessions.log_out(caller())
        return api.LogOutResponse()

    def GetCaller(self, request: api.GetCallerRequest, context: object) -> api.Caller:
        return _message(caller())

    def ChangePassword(self, request: api.ChangePasswordRequest, context: object) -> api.User:
        caller().require_person("change a password")
        name = self._sessions.check_password(caller().name, request.old_password)
        with self.writing() as ledger:
            return accounts.update(
                ledger, api.UpdateUserRequest(name=name, password=request.new_password)
            )

    def CreateUser(self, request: api.CreateUserRequest, context: object) -> api.User:
        with self.writing() as ledger:
            return accounts.create(ledger, request.user, request.password)

    def UpdateUser(self, request: api.UpdateUserRequest, context: object) -> api.User:
        with self.writing() as ledger:
            return accounts.update(ledger, request)

    def ListUsers(self, request: api.ListUsersRequest, context: object) -> api.ListUsersResponse:
        with self.reading() as ledger:
            return api.ListUsersResponse(users=ledger.all(USERS))

    def CreateToken(
        self, request: api.CreateTokenRequest, context: object
    ) -> api.CreateTokenResponse:
        with self.writing() as ledger:
            return tokens.create(ledger, request.name, role_named(request.role))

    def RevokeToken(self, request: api.RevokeTokenRequest, context: object) -> api.Token:
        with self.writing() as ledger:
            return tokens.revoke(ledger, request.name)

    def ListTokens(self, request: api.ListTokensRequest, context: object) -> api.ListTokensResponse:
        with self.reading() as ledger:
            return api.ListTokensResponse(tokens=ledger.all(TOKENS))

    def CreateWebhook(
        self, request: api.CreateWebhookRequest, context: object
    ) -> api.CreateWebhookResponse:
        with self.writing() as ledger:
            return webhooks.create(ledger, request.url)

    def DeleteWebhook(self, request: api.DeleteWebhookRequest, context: object) -> api.Webhook:
        with self.writing() as ledger:
            return webhooks.delete(ledger, request.id)

    def ListWebhooks(
        self, request: api.ListWebhooksRequest, context: object
    ) -> api.ListWebhooksResponse:
        with self.reading() as ledger:
            return api.ListWebhooksResponse(webhooks=webhooks.listed(ledger))


def _message(who: Caller) -> api.Caller:
    until = timestamp(who.may_sign_until) if who.session else None
    return api.Caller(
        name=who.name,
        full_name=who.full_name,
        role=who.role,
        person=bool(who.session),
        may_sign_until=until,
    )
