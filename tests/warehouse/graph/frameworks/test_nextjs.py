import pytest

SITE = {
    "web/package.json": '{"dependencies": {"next": "15"}}',
    "web/src/auth.ts": "export const withUser = (handler) => handler;",
    "web/src/app/(shop)/api/orders/[id]/route.ts": """
        import { withUser } from "../../../../../auth";
        export async function GET() {}
        async function cancel() {}
        export const DELETE = withUser(cancel);
    """,
    "web/src/pages/api/health/index.ts": "export default function health(req, res) {}",
    "other/app/route.ts": "export function GET() {}",
}


def test_a_files_place_is_its_route(store):
    assert store(SITE).routes() == [
        "ANY /api/health health",
        "DELETE /api/orders/[id] withUser > cancel",
        "GET /api/orders/[id] GET",
    ]


@pytest.mark.parametrize(
    ("config", "guarded"),
    [
        ("{}", ["/api/health", "/api/orders/[id]"]),
        ('{ matcher: "/api/orders/:path*" }', ["/api/orders/[id]"]),
        ('{ matcher: ["/((?!api/orders|_next).*)"] }', ["/api/health"]),
        ('{ matcher: [{ source: "/api/:path*", has: [] }] }', []),
        ('{ matcher: "/api/(" }', []),
    ],
)
def test_middleware_guards_what_its_matcher_surely_covers(store, config, guarded):
    middleware = f"export function middleware() {{}}\nexport const config = {config};"
    repos = store(SITE | {"web/src/middleware.ts": middleware})
    rows = repos.rows("select distinct pattern from routes where 'middleware' in guards")
    assert [pattern for (pattern,) in rows] == guarded
