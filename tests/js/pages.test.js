// The pages in Chromium, while a real `tiny` run goes from nothing to a few generations.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import test from "node:test";
import { fileURLToPath } from "node:url";

import sgf from "@sabaki/sgf";

import { behindPrefix, freePort, installed, launch, Tab } from "./browser.js";
import { BIN, Programs, waitUntil } from "./programs.js";

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';
const FORMULA = '=HYPERLINK("x")';
const SETTINGS = `
  train.games=30 train.max_samples=2048 train.holdout_share=0.25 gate.games=12 gate.method=sprt
  self_play.policy_moves=0 audit.probation=0 audit.cores=0 disk.archive_minutes=0 run.name='${MARKUP}'`;

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

const lastNode = (node) => (node.children.length > 0 ? lastNode(node.children[0]) : node);

function rename({ options }, account, name) {
  const script = `import sqlite3, sys
sqlite3.connect("run/run.db", 60, isolation_level=None).execute(
    "UPDATE accounts SET name = ?2 WHERE name = ?1", sys.argv[1:])`;
  execFileSync("/usr/bin/python3", ["-c", script, account, name], options);
}

function stonesByGnuGo(sgfPath, moves) {
  const input = `loadsgf ${sgfPath} ${moves + 1}\nlist_stones black\nlist_stones white\n`;
  const replies = execFileSync(installed("gnugo"), ["--mode", "gtp"], { input, encoding: "utf8" });
  return replies
    .split("\n\n")
    .slice(1, 3)
    .map((line) => (line.match(/[A-Z]\d+/g) ?? []).sort());
}

test("the pages", async (suite) => {
  const rengo = new Programs(suite);
  const url = `http://127.0.0.1:${await freePort()}`;
  const serve = async (...flags) => {
    const started = rengo.start(
      "server",
      "start",
      "run",
      "--listen",
      url.slice("http://".length),
      ...flags,
    );
    await started.waitFor(/listening on/);
    return started;
  };
  const api = async (path, body, token) => {
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const options = body ? { method: "POST", body: JSON.stringify(body), headers } : {};
    return (await fetch(`${url}/api/v1/${path}`, options)).json();
  };
  let server = await serve(
    "--preset",
    "tiny",
    "--accounts",
    "--set",
    SETTINGS.replaceAll("\n", " "),
  );
  const browser = await launch(suite);
  const tab = await Tab.open(browser, `${url}/`);
  const { page } = tab;

  await suite.test("say something useful of an empty run, and of a wrong link", async () => {
    for (const [place, text] of [
      ["", "No machine is playing"],
      ["networks", "bootstrap"],
      ["networks/0", "This run did not train it"],
      ["matches", "No match yet"],
      ["games", "No game has finished yet"],
      ["contributors", "Nobody is on the board yet"],
      ["training", "That takes 30 games"],
      ["data", "No archive yet"],
      ["?join=spot", "--downloads dist"],
      ["constructor", "There is no such page"],
      ["networks/%", "has no network"],
      ["games?network=heron", "has no network"],
    ]) {
      await tab.visit(place, text);
    }
  });

  await suite.test("give commands that join the run, and follow it without a reload", async () => {
    await tab.visit("", "The curve begins once");
    await tab.picture("empty");
    const [, register, play] = (await page.locator("pre").innerText()).split("\n");
    const wordsOf = (line) => line.replace("YOUR-NAME", "first").split(" ").slice(1);
    rengo.run("client", ...wordsOf(register));
    const focused = page.getByRole("button", { name: "Copy" });
    await focused.focus();

    const flags = [...wordsOf(play), "--backend", "cpu", "--threads", "1", "-g", "8"];
    const leaving = rengo.start("client", ...flags);
    await tab.main.getByText(/^[1-9]\d* new games?;/).waitFor();
    await leaving.stop();
    const client = rengo.start("client", ...flags);
    await page.getByRole("img", { name: /The rating of/ }).waitFor();
    await waitUntil(
      "two gates",
      async () => (await api("matches")).rows.filter((row) => row.finished).length >= 2,
    );
    await client.stop();
    rengo.run("server", "pause", "run");
    await tab.sees("has paused this run");
    await waitUntil(
      "the trainer",
      async () => (await api("overview")).loop.training.state !== "running",
    );
    assert.ok(await focused.evaluate((button) => button === document.activeElement));
  });

  await suite.test("draw the curve that the API gives, by games and by time", async () => {
    await tab.visit("", "Rating");
    const { points } = await api("ratings");
    const drawn = async () =>
      Object.entries(await tab.chart()).flatMap(([label, line]) =>
        label === "undefined" ? [] : line,
      );
    for (const { name, games, rating } of points) {
      assert.ok(
        (await drawn()).some(
          (point) => point.name === name && point.x === games && point.y === rating,
        ),
      );
    }
    await tab.picture("home");
    await tab.click("By time");
    await page.locator("[aria-current]", { hasText: "By time" }).waitFor();
    assert.notDeepEqual(
      (await drawn()).map(({ x }) => x).sort(),
      points.map(({ games }) => games).sort(),
    );
  });

  await suite.test("lead from a network to its file, its gate and that one's games", async () => {
    const network = await api("networks/1");
    await tab.click("Networks");
    await tab.sees("Holdout");
    await tab.picture("networks");
    await page.locator("td:first-child", { hasText: network.name }).getByRole("link").click();
    await tab.sees("Update ratio");
    await tab.picture("network");
    const file = await tab.download("Download");
    assert.deepEqual(
      [file.name, sha256(readFileSync(file.path))],
      [`${network.name}.safetensors`, network.sha256],
    );

    await tab.click("Matches");
    await tab.sees("Opened");
    await tab.picture("matches");
    await tab.click(`Gate ${network.gate.id}`);
    await tab.sees("The candidate by colour");
    const { sprt } = await api(`matches/${network.gate.id}`);
    assert.deepEqual(
      (await tab.chart())["Log-likelihood ratio"].map(({ y }) => y),
      [0, ...sprt.log_ratios],
    );
    await tab.picture("match");
    await tab.click(/^Game \d/);
    await tab.sees(`Match ${network.gate.id}`);
  });

  await suite.test("page and filter the games", async () => {
    await tab.visit("games", "Older");
    await tab.picture("games");
    const first = await api("games");
    await tab.click("Older →");
    await tab.sees(`Game ${first.next}`);
    await page.getByLabel("Winner").selectOption("white");
    await waitUntil(
      "the filter",
      async () => !(await page.locator("tbody").innerText()).includes("Black"),
    );
    assert.equal(page.url(), `${url}/#/games?winner=white`);
    await page.goBack();
    const isCleared = async () => (await page.getByLabel("Winner").inputValue()) === "";
    await waitUntil("the form", isCleared);

    // The same before the filtered list has come.
    let release;
    const released = new Promise((resolve) => (release = resolve));
    await page.route(/winner=black/, (route) => released.then(() => route.continue()));
    await page.getByLabel("Winner").selectOption("black");
    await page.goBack();
    await waitUntil("the form, after a quick return", isCleared);
    release();
    await page.unrouteAll({ behavior: "wait" });
  });

  await suite.test("step through a game as GNU Go reads its SGF", async () => {
    const [{ id }] = (await api("games?handed_off=true")).rows;
    const { moves, stints } = await api(`games/${id}`);
    await tab.visit("games?handed_off=true", "Machines");
    await tab.click(/^Game \d/);
    await tab.sees(`Move ${moves.length} of ${moves.length}`);
    await tab.picture("game-end");
    const file = await tab.download("Download SGF");
    const marked = (selector) =>
      page.locator(selector).evaluateAll((all) => all.map((mark) => mark.dataset.vertex).sort());
    const stones = (color) => marked(`.stone.${color}`);
    const territory = (letter) =>
      (sgf.parseFile(file.path).flatMap(lastNode)[0].data[`T${letter}`] ?? [])
        .flatMap(sgf.parseCompressedVertices)
        .map(([x, y]) => "ABCDEFG"[x] + (7 - y))
        .sort();
    assert.deepEqual(
      [await marked(".owned.black"), await marked(".owned.white")],
      [territory("B"), territory("W")],
    );
    for (const [key, move] of [
      ["ArrowLeft", moves.length - 1],
      ["PageUp", moves.length - 11],
      ["Home", 0],
      ["ArrowLeft", 0],
      ["PageDown", 10],
      ["ArrowRight", 11],
    ]) {
      await page.keyboard.press(key);
      assert.deepEqual(
        [await stones("black"), await stones("white")],
        stonesByGnuGo(file.path, move),
        key,
      );
    }
    assert.ok((await page.locator(".candidate").count()) > 0);
    const handOff = stints.find((stint) => stint.handed_off).first_move;
    assert.equal((await tab.chart())["Changed machines"][0].x, handOff - 1);
    await page.waitForURL(/\?move=11$/);
    await page.reload();
    await tab.sees(`Move 11 of ${moves.length}`);
    await tab.picture("game");
    await tab.click(`Move ${handOff}`, "button");
    await page.waitForURL(new RegExp(`\\?move=${handOff - 1}$`));
  });

  await suite.test("chart the training, and list the contributors and the data", async () => {
    await tab.visit("training", "Resignation is off");
    const rows = (await api("trainings")).rows.reverse();
    assert.deepEqual(
      (await tab.chart()).Training.map(({ y }) => y),
      rows.map((row) => row.losses.total),
    );
    assert.equal(await page.locator("canvas").count(), 7);
    await tab.picture("training");

    await tab.click("Contributors");
    await page.getByLabel("One day").fill("2020-01-01");
    await tab.click("Show", "button");
    await tab.sees("Nobody with a name");
    await page.getByLabel("One day").fill((await api("volunteers/first")).days[0].day);
    await page.keyboard.press("Enter");
    await tab.sees("first");
    await tab.picture("contributors");
    await tab.click("first");
    await tab.sees("Moves a second");
    await tab.picture("contributor");

    await tab.click("Data");
    const archive = await tab.download(/\.sgf\.gz$/);
    await tab.sees(sha256(readFileSync(archive.path)));
    await tab.picture("data");
    assert.match(readFileSync((await tab.download("CSV")).path, "utf8"), /^generation,name,/);
  });

  await suite.test("keep markup and formulas as text", async () => {
    const token = randomBytes(32).toString("hex");
    const register = (name) => api("accounts", { protocol: 1, name, token_sha256: sha256(token) });
    for (const name of [MARKUP, FORMULA]) assert.equal((await register(name)).error, "bad_request");
    await register("odd");
    const sender = {
      protocol: 1,
      run: (await api("run")).run,
      worker: randomBytes(16).toString("hex"),
    };
    const software = { version: MARKUP, driver: FORMULA + MARKUP };
    await api(
      "lease",
      { sender, role: "player", sequence: 0, held: [], wanted: 0, software },
      token,
    );
    await api("games", { sender, games: [{ id: sender.worker, record: btoa(MARKUP) }] }, token);

    await tab.visit("contributors/odd", FORMULA + MARKUP);
    await tab.sees("the record is not valid");
    const csv = readFileSync((await tab.download("CSV")).path, "utf8");
    assert.ok(csv.includes(`,"'=HYPERLINK(""x"")<img`), csv);

    // No volunteer can register such a name, but the pages do not count on that.
    rename(rengo, "first", FORMULA + MARKUP);
    const leaders = await (await fetch(`${url}/api/v1/volunteers?format=csv`)).text();
    assert.ok(leaders.includes(`\n1,"'=HYPERLINK`), leaders);
    await tab.visit("contributors", FORMULA + MARKUP);
    await tab.click(FORMULA + MARKUP);
    await tab.sees("Games a day");
    for (const place of [
      "contributors",
      "games",
      "contributors/odd",
      "",
      `matches?network=${MARKUP.slice(0, 20)}`,
    ]) {
      await tab.visit(place, "<img src=x");
      assert.equal(await tab.main.locator("img, b").count(), 0);
    }

    rename(rengo, FORMULA + MARKUP, "first");

    const attempt = () => (document.querySelector("main").innerHTML = "<b>bold</b>");
    await assert.rejects(page.evaluate(attempt), /TrustedHTML/);
    const policy = (await fetch(url)).headers.get("Content-Security-Policy");
    assert.match(policy, /^default-src 'none'; script-src 'self';/);
    tab.faults.length = 0;
  });

  await suite.test("fit a phone, in the dark and under a path prefix", async () => {
    const base = await behindPrefix(rengo, url);
    const phone = await Tab.open(browser, base, {
      viewport: { width: 360, height: 700 },
      colorScheme: "dark",
    });
    const [game] = (await api("games")).rows;
    for (const [place, text] of [
      ["", `--server ${base.slice(0, -1)}`],
      ["networks", "Parent"],
      ["networks/1", "SHA-256"],
      ["matches/1", "SPRT"],
      ["games", "Winner"],
      [`games/${game.id}?move=9`, "Move 9 of"],
      ["contributors/first", "Machines"],
      ["training", "Game length"],
      ["data", "Training data"],
    ]) {
      await phone.visit(place, text);
      assert.equal(
        await phone.page.evaluate(() => document.documentElement.scrollWidth),
        360,
        place,
      );
      await phone.picture(`phone-${place.replace(/\/.*/, "-one") || "home"}`);
    }
    await phone.download(/\.games\.gz$/);
    rengo.run("client", "--server", base, "--state-dir", "prefixed", "register", "second");

    const isDark = () =>
      phone.page.evaluate(
        () => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 64,
      );
    assert.equal(await isDark(), true);
    await phone.click("Switch between light and dark", "button");
    await phone.visit("", "Rating");
    assert.equal(await isDark(), false);
  });

  await suite.test("can be reached by the keyboard alone", async () => {
    await tab.visit("", "Rating");
    for (const key of ["Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await tab.sees("Download the best");
    for (const key of ["Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await tab.sees("SHA-256");
  });

  await suite.test("keep what they show while the server is away, and then go on", async () => {
    await tab.visit("", "Rating");
    await server.stop();
    await page.getByRole("status").getByText("has not answered since").waitFor();
    await tab.sees("Best network");
    await tab.picture("lost");
    await tab.click("Matches");
    await tab.sees("once the server answers");
    server = await serve("--no-trainer");
    await tab.sees("Gate 1");
    assert.equal(await page.getByRole("status").innerText(), "");
  });
});

test("the home page's commands fetch the client from a self-signed server, and play", async (suite) => {
  const rengo = new Programs(suite);
  const shell = (script, env = {}) =>
    execFileSync("bash", ["-ec", script], {
      ...rengo.options,
      env: { ...rengo.options.env, ...env },
      stdio: "pipe",
    });
  shell(
    `mkdir -p dist/rengo-client/bin && cd dist && ln -s "$BIN/rengo-client" rengo-client/bin
    tar czf rengo-client-linux-x86_64.tar.gz rengo-client && cp "$SCRIPT" .
    sha256sum *.gz *.sh >SHA256SUMS`,
    {
      BIN,
      SCRIPT: fileURLToPath(new URL("../../scripts/cloud/rengo-startup.sh", import.meta.url)),
    },
  );
  const settings =
    "game.board_size=5 network.blocks=1 network.channels=8 downloads.image=own/image:1";
  const url = await rengo.startServer(
    "--preset",
    "tiny",
    "--accounts",
    "--tls-self-signed",
    "--downloads",
    "dist",
    "--set",
    settings,
  );
  const tab = await Tab.open(await launch(suite), `${url}/`, { ignoreHTTPSErrors: true });
  const commands = async (way, text) => {
    await tab.visit(`?join=${way}`, text);
    return tab.page.locator("pre").innerText();
  };

  shell(await commands("", "tar xzf"), {
    RENGO_CLIENT_MAX_GAMES: "1",
    RENGO_CLIENT_BACKEND: "cpu",
  });
  await tab.visit("contributors", "YOUR-NAME");

  const spot = (await commands("spot", "--token-file")).replace("sudo bash", "echo");
  assert.match(
    shell(spot).toString(),
    /: OK\nrengo-startup.sh --server https:\S+ --pin sha256\/\/\S+ /,
  );
  assert.match(
    await commands("docker", "docker run"),
    /^docker run .* own\/image:1 register YOUR-NAME --pin /,
  );
});
