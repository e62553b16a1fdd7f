DEPS = """
    from typing import Annotated
    from fastapi import Depends, Security

    def token(): ...
    def user(raw=Security(token)): ...
    CurrentUser = Annotated[dict, Depends(user)]
    def admin(who: CurrentUser): ...
    def tenant(): ...
    def audit(): ...
"""


def test_dependencies_guard_wherever_they_are_declared(store):
    items = """
        from fastapi import APIRouter, Depends
        from deps import CurrentUser, admin, audit

        router = APIRouter(prefix="/items", dependencies=[Depends(audit)])

        @router.get("/")
        def index(): ...

        @router.get("/mine")
        def mine(who: CurrentUser): ...

        @router.delete("/{id}", dependencies=[Depends(admin)])
        @router.get("/{id}")
        def one(id: int): ...
    """
    main = """
        from fastapi import Depends, FastAPI
        from starlette.middleware.cors import CORSMiddleware
        import deps, items

        app = FastAPI()
        app.include_router(items.router, prefix="/v1", dependencies=[Depends(deps.tenant)])
        app.add_middleware(CORSMiddleware)
    """
    shared = "CORSMiddleware > tenant > audit"
    assert store({"deps.py": DEPS, "items.py": items, "main.py": main}).routes() == [
        f"DELETE /v1/items/{{id}} {shared} > token > user > admin > one",
        f"GET /v1/items/ {shared} > index",
        f"GET /v1/items/mine {shared} > token > user > mine",
        f"GET /v1/items/{{id}} {shared} > one",
    ]


def test_removing_a_dependencys_own_dependency_removes_the_guard(store):
    main = """
        from fastapi import Depends, FastAPI
        from deps import user
        app = FastAPI()
        @app.get("/me")
        def me(who=Depends(user)): ...
    """
    assert store({"deps.py": DEPS, "main.py": main}).routes() == ["GET /me token > user > me"]
    edited = DEPS.replace("Security(token)", "None")
    assert store({"deps.py": edited, "main.py": main}).routes() == ["GET /me user > me"]


def test_a_mounted_application_passes_middleware_but_not_dependencies(store):
    main = """
        from fastapi import Depends, FastAPI
        from deps import audit

        def make_tools() -> FastAPI:
            tools = FastAPI()
            @tools.get("/ping")
            def ping(): ...
            return tools

        app = FastAPI(dependencies=[Depends(audit)])
        app.mount("/tools", make_tools())

        @app.middleware("http")
        async def timed(request, call_next): ...
    """
    assert store({"deps.py": DEPS, "main.py": main}).routes() == ["GET /tools/ping timed > ping"]


def test_an_annotation_hides_neither_a_router_nor_a_prefix(store):
    files = {
        "config.py": "class Settings:\n    API: str = '/v1'\nsettings = Settings()",
        "items.py": """
            from fastapi import APIRouter
            router: APIRouter = APIRouter(prefix="/items")
            @router.get("")
            def index(): ...
        """,
        "main.py": """
            import fastapi, items
            from config import settings
            app = fastapi.FastAPI()
            app.include_router(items.router, prefix=settings.API)
        """,
    }
    assert store(files).routes() == ["GET /v1/items index"]
    files["config.py"] = files["config.py"].replace("/v1", "/v2")
    assert store(files).routes() == ["GET /v2/items index"]
