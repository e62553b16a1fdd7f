def site(views, patterns):
    imports = "from django.urls import include, path, re_path\nimport views\n"
    return {"views.py": views, "urls.py": f"{imports}{patterns}"}


def test_includes_are_composed_with_the_middleware_of_every_settings_file(store):
    files = {
        "prod.py": "ROOT_URLCONF = 'urls'\nMIDDLEWARE = ['guard.Tenant', 'django.middleware.Csrf']",
        "dev.py": "ROOT_URLCONF = 'urls'\nMIDDLEWARE = ['guard.Tenant']",
        "guard.py": "class Tenant: ...",
        "urls.py": """
            from django.urls import include, path
            urlpatterns = [path("blog/", include("blog.urls"))]
        """,
        "blog/__init__.py": "",
        "blog/views.py": "def post(request): ...",
        "blog/urls.py": r"""
            from django.contrib.auth.decorators import login_required
            from django.urls import include, path, re_path
            from . import views

            drafts = [path("<int:id>/", login_required(views.post))]
            drafts += [path("new/", views.post)]
            urlpatterns = [
                path("drafts/", include(drafts)),
                path("a/", include([path("b/", include([
                    path("c/", views.post),
                ])), path("d/", views.post)])),
                path("e/", views.post),
            ]
            urlpatterns += [re_path(r"^(?P<year>\d+)/$", views.post)]
        """,
    }
    assert store(files).routes() == [
        r"ANY /blog/(?P<year>\d+)/ Tenant > post",
        "ANY /blog/a/b/c/ Tenant > post",
        "ANY /blog/a/d/ Tenant > post",
        "ANY /blog/drafts/<int:id>/ Tenant > login_required > post",
        "ANY /blog/drafts/new/ Tenant > post",
        "ANY /blog/e/ Tenant > post",
    ]


def test_a_mixin_guards_only_if_it_comes_before_the_view(store):
    views = """
        from django.contrib.auth.mixins import LoginRequiredMixin
        from django.views import View, generic

        class Safe(LoginRequiredMixin, generic.ListView): ...
        class Careless(View, LoginRequiredMixin):
            def post(self, request): ...
    """
    urls = "urlpatterns = [path('a', views.Safe.as_view()), path('b', views.Careless.as_view())]"
    assert store(site(views, urls)).routes() == [
        "GET /a LoginRequiredMixin > Safe",
        "POST /b Careless.post",
    ]


def test_method_decorators_guard_the_methods_that_they_name(store):
    views = """
        from django.utils.decorators import method_decorator
        from django.views import View
        from django.views.decorators.http import require_POST
        from auth import audited, owner, signed_in

        @method_decorator(signed_in, name="dispatch")
        @method_decorator([audited], name="post")
        class Note(View):
            def get(self, request): ...
            @method_decorator(owner)
            def post(self, request): ...

        @require_POST
        def close(request): ...
    """
    urls = "urlpatterns = [path('note', views.Note.as_view()), path('close', views.close)]"
    assert store(site(views, urls)).routes() == [
        "GET /note signed_in > Note.get",
        "POST /close require_POST > close",
        "POST /note signed_in > audited > owner > Note.post",
    ]


def test_a_viewset_has_its_actions_and_the_permissions_that_are_sure(store):
    views = """
        from rest_framework import permissions, viewsets
        from rest_framework.decorators import action

        class Users(viewsets.ReadOnlyModelViewSet):
            permission_classes = [permissions.IsAuthenticated, permissions.A | permissions.B]
            def list(self, request): ...
            @action(detail=True, methods=["post"], permission_classes=[permissions.IsAdminUser])
            def ban(self, request, pk): ...
    """
    urls = """from rest_framework.routers import DefaultRouter
router = DefaultRouter()
router.register("users", views.Users)
urlpatterns = [path("api/", include(router.urls))]"""
    assert store(site(views, urls)).routes() == [
        "GET /api/users/ IsAuthenticated > Users.list",
        "GET /api/users/<pk>/ IsAuthenticated > Users",
        "POST /api/users/<pk>/ban/ IsAdminUser > Users.ban",
    ]


def test_django_is_recognised_inside_the_repository_and_a_namesake_is_not(store):
    files = site("def home(request): ...", "urlpatterns = [path('', views.home)]") | {
        "django/__init__.py": "",
        "django/urls.py": "def path(route, view): ...",
        "other.py": "import views\ndef path(a, b): ...\nurlpatterns = [path('x', views.home)]",
    }
    assert store(files).routes() == ["ANY / home"]
