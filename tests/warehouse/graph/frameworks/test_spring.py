HEAD = """
        package shop;
        import org.springframework.security.access.prepost.PreAuthorize;
        import org.springframework.web.bind.annotation.*;
"""


def sources(**classes):
    return {f"shop/{name}.java": HEAD + text for name, text in classes.items()}


def test_a_methods_mapping_and_security_refine_those_of_its_class(store):
    orders = """
        @RestController @RequestMapping(Paths.API + "/orders") @PreAuthorize("hasRole('USER')")
        class Orders {
            @GetMapping String list() { return ""; }
            @RequestMapping(path = "/{id}", method = {RequestMethod.PUT, RequestMethod.PATCH})
            @AdminOnly void change(long id) {}
            @PreAuthorize("permitAll()") @GetMapping({"/count", "total"}) int count() { return 0; }
        }
    """
    paths = 'class Paths { static final String API = "/api"; }'
    admin_only = "@PreAuthorize(\"hasRole('ADMIN')\") @interface AdminOnly {}"
    assert store(sources(Orders=orders, Paths=paths, AdminOnly=admin_only)).routes() == [
        "GET /api/orders PreAuthorize > Orders.list",
        "GET /api/orders/count Orders.count",
        "GET /api/orders/total Orders.count",
        "PATCH /api/orders/{id} AdminOnly > Orders.change",
        "PUT /api/orders/{id} AdminOnly > Orders.change",
    ]


def test_an_interfaces_mapping_is_served_only_by_a_controller(store):
    api = 'interface Api { @PostMapping("/pay") void pay(); }'
    assert store(sources(Api=api)).routes() == []
    till = "@RestController class Till implements Api { public void pay() {} }"
    assert store(sources(Api=api, Till=till)).routes() == ["POST /pay Till.pay"]


def test_requests_and_environment_variables_are_found(store):
    client = """
        import org.springframework.http.HttpMethod;
        import org.springframework.web.client.RestTemplate;
        import org.springframework.web.reactive.function.client.WebClient;
        class Client {
            RestTemplate rest;
            WebClient web;
            void run(java.util.Map<String, String> cache) {
                rest.getForObject(System.getenv("SHOP") + "/orders/{id}", String.class, 1);
                rest.exchange("http://shop/pay", HttpMethod.PUT, null, String.class);
                web.post().uri("/pay").retrieve();
                cache.get("/not/a/call");
            }
        }
    """
    repos = store(sources(Client=client))
    assert repos.rows("select method, url from http_calls") == [
        ("GET", "{}/orders/{}"),
        ("POST", "/pay"),
        ("PUT", "http://shop/pay"),
    ]
    assert repos.rows("select name from env_vars") == [("SHOP",)]
