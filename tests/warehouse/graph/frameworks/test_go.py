def module(**files):
    return {"go.mod": "module example.com/shop"} | {f"{n}.go": x for n, x in files.items()}


def test_gin_middleware_guards_only_what_is_registered_after_it_on_its_own_group(store):
    main = """
        package main
        import "github.com/gin-gonic/gin"

        func main() {
            r := gin.New()
            r.GET("/health", show)
            r.Use(logged)
            public := r.Group("/api")
            private := r.Group("/api")
            private.Use(signedIn())
            public.GET("/news", show)
            private.Group("/a").Group("/b").Group("/c").POST("/d", logged, show)
            addOrders(private.Group("/orders", staff))
            if gin.Mode() == "debug" { r.Use(staff) }
            r.Any("/last", show)
        }
    """
    orders = """
        package main
        import "github.com/gin-gonic/gin"

        func addOrders(group *gin.RouterGroup) { group.DELETE("/:id", show) }
        func show(c *gin.Context) {}
        func logged(c *gin.Context) {}
        func staff(c *gin.Context) {}
        func signedIn() gin.HandlerFunc { return nil }
    """
    assert store(module(main=main, orders=orders)).routes() == [
        "ANY /last logged > show",
        "DELETE /api/orders/:id logged > signedIn > staff > show",
        "GET /api/news logged > show",
        "GET /health show",
        "POST /api/a/b/c/d logged > signedIn > show",
    ]


def test_wrappers_guard_a_handler_or_a_whole_mux(store):
    main = """
        package main
        import "net/http"

        type files struct{}
        func (files) ServeHTTP(w http.ResponseWriter, r *http.Request) {}
        func show(w http.ResponseWriter, r *http.Request) {}
        func search() http.HandlerFunc { return show }
        func logged(next http.Handler) http.Handler { return next }
        func signedIn(next http.Handler) http.Handler { return next }
        func staff(next http.Handler) http.Handler { return next }

        func admin() http.Handler {
            mux := http.NewServeMux()
            mux.HandleFunc("DELETE /users/{id}", show)
            return staff(mux)
        }

        func main() {
            mux := http.NewServeMux()
            mux.Handle("GET /me", signedIn(http.HandlerFunc(show)))
            mux.Handle("GET /search", signedIn(search()))
            mux.Handle("/files/", files{})
            mux.Handle("/admin/", http.StripPrefix("/admin", admin()))
            http.HandleFunc("/debug", show)
            server := &http.Server{
                Handler: logged(mux),
            }
            server.ListenAndServe()
        }
    """
    assert store(module(main=main)).routes() == [
        "ANY /debug show",
        "ANY /files/ logged > files.ServeHTTP",
        "DELETE /admin/users/{id} logged > staff > show",
        "GET /me logged > signedIn > show",
        "GET /search logged > signedIn > search",
    ]


def test_requests_and_environment_variables_are_found(store):
    main = """
        package main
        import ("fmt"; "net/http"; "os")

        func cancel(id int) {
            url := fmt.Sprintf("%s/orders/%d", os.Getenv("SHOP"), id)
            http.NewRequest(http.MethodDelete, url, nil)
            http.Get("http://shop/health")
        }
    """
    repos = store(module(main=main))
    assert repos.rows("select method, url from http_calls") == [
        ("DELETE", "{}/orders/{}"),
        ("GET", "http://shop/health"),
    ]
    assert repos.rows("select name, reader_id from env_vars") == [("SHOP", "app:main.go#cancel")]
