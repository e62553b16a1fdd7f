AUTH = """
    exports.signedIn = (req, res, next) => next();
    exports.audit = function (req, res, next) { next(); };
    exports.role = (name) => (req, res, next) => next();
    exports.failed = (error, req, res, next) => next();
    exports.show = (req, res) => res.end();
"""


def test_middleware_guards_only_what_comes_after_it_and_below_its_prefix(store):
    app = """
        const express = require("express");
        const { signedIn, audit, role, failed, show } = require("./auth");
        const app = express();
        app.get("/health", show);
        app.use(failed);
        app.use("/api", signedIn);
        if (process.env.STRICT) app.use(audit);
        app.use("/api/users", role("admin"), require("./users"));
        app.get(["/apiary", "/api"], show);
        app.use(audit);
    """
    users = """
        const router = require("express").Router();
        const auth = require("./auth");
        const checks = [auth.audit];
        router.get("/", (req, res) => res.end());
        router.route("/:id").get(auth.show).delete(checks, auth.show, auth.failed);
        module.exports = router;
    """
    assert store({"app.js": app, "auth.js": AUTH, "users.js": users}).routes() == [
        "DELETE /api/users/:id signedIn > role > audit > show",
        "GET /api signedIn > show",
        'GET /api/users signedIn > role > get("/")',
        "GET /api/users/:id signedIn > role > show",
        "GET /apiary show",
        "GET /health show",
    ]


def test_a_router_mounted_twice_has_a_row_for_each_mount(store):
    app = """
        import express, { Express } from "express";
        import cors from "cors";
        import notes from "./notes";
        import { signedIn } from "./auth";
        export function createApp(): Express {
            const app: Express = express();
            app.use(cors());
            app.use("/public", notes);
            app.use("/private", signedIn, notes);
            return app;
        }
    """
    notes = """
        import { Router } from "express";
        import caught from "express-async-handler";
        import { show } from "./auth";
        const router = Router();
        router.post("/notes", caught(show));
        export default router;
    """
    assert store({"app.ts": app, "auth.js": AUTH, "notes.ts": notes}).routes() == [
        "POST /private/notes cors > signedIn > express-async-handler > show",
        "POST /public/notes cors > express-async-handler > show",
    ]


def test_routers_from_one_factory_share_its_middleware_but_not_each_others(store):
    app = """
        const express = require("express");
        const { signedIn, audit, show } = require("./auth");
        function makeRouter() {
            const router = express.Router();
            router.use(audit);
            return router;
        }
        const closed = makeRouter(), open = makeRouter();
        closed.use(signedIn);
        closed.get("/a", show);
        open.get("/b", show);
        express().use("/closed", closed).use("/open", open);
    """
    assert store({"app.js": app, "auth.js": AUTH}).routes() == [
        "GET /closed/a audit > signedIn > show",
        "GET /open/b audit > show",
    ]


def test_an_application_is_followed_into_a_function(store):
    app = """
        const app = require("express")();
        require("./early")(app);
        app.use(require("./auth").signedIn);
        require("./late")(app);
    """
    routes = "module.exports = function (app) { app.get('/%s', require('./auth').show); };"
    files = {f"{name}.js": routes % name for name in ("early", "late", "never")}
    assert store({"app.js": app, "auth.js": AUTH} | files).routes() == [
        "GET /early show",
        "GET /late signedIn > show",
    ]


def test_the_calls_of_fetch_axios_and_supertest_are_found(store):
    client = """
        import axios from "axios";
        import request from "supertest";
        const api = axios.create({ baseURL: "/api" });
        export async function load(id: string, cache: Map<string, string>) {
            await fetch(`/api/users/${id}`, { method: "DELETE" });
            await api.get("users");
            await axios({ url: "/api/orders", method: "put" });
            await request(null).post("/login");
            cache.get("/not/a/call");
        }
    """
    assert store({"client.ts": client}).rows("select method, url from http_calls") == [
        ("DELETE", "/api/users/{}"),
        ("GET", "/api/users"),
        ("POST", "/login"),
        ("PUT", "/api/orders"),
    ]


def test_routers_that_mount_each_other_do_not_hang_a_sync(store):
    app = """
        const express = require("express");
        const app = express(), a = express.Router(), b = express.Router();
        a.get("/x", require("./auth").show);
        a.use("/b", b);
        b.use("/a", a);
        app.use("/a", a);
    """
    assert store({"app.js": app, "auth.js": AUTH}).routes() == ["GET /a/x show"]
