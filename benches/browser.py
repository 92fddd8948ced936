"""Times our npm package beside onnxruntime-web int8 in Chromium, and prints a table.

    cargo xtask dist
    python benches/browser.py --dev corpora/americasnlp2021/gn-es/dev --from gn --to es

The peer is the standard model of inference.py, with random weights and outputs forced to our
lengths. Our times include splitting and restoring the text, and messages to and from workers.
"""

import json
import queue
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
from dataclasses import asdict
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import harness
from harness import BENCHES, figure, latencies

PAGE = BENCHES / "peers" / "browser"
TIMEOUT_SECONDS = 1800


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"error: {name} is not on the PATH")


def build_site(site: Path, package: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, tarfile.open(package) as archive:
        archive.extractall(folder, filter="data")
        shutil.copytree(Path(folder, "package"), site, dirs_exist_ok=True)
    npm = [program("npm"), "--prefix", PAGE, "--silent"]
    harness.run(*npm, "install", "--no-package-lock", "--no-audit")
    harness.run(
        *[*npm, "exec", "--", "esbuild", PAGE / "page.ts", "--bundle", "--format=esm"],
        *["--external:byteglot", "--log-level=warning", f"--outfile={site / 'page.js'}"],
    )
    for ending in ("mjs", "wasm"):
        runtime = f"node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.{ending}"
        shutil.copy(PAGE / runtime, site)
    imports = json.dumps({"imports": {"byteglot": "./browser.js"}})
    scripts = f'<script type="importmap">{imports}</script><script type="module" src="page.js">'
    (site / "index.html").write_text(f"<!doctype html>{scripts}</script>")


def run_page(site: Path, chromium: list[str]) -> Any:
    results: queue.Queue[bytes] = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self) -> None:
            results.put(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_error(410)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(site)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    flags = ["--headless", "--remote-debugging-port=0", f"--user-data-dir={site / 'profile'}"]
    # The page is all that the browser may reach.
    flags += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    address = f"http://127.0.0.1:{server.server_port}/"
    with subprocess.Popen([*chromium, *flags, address], stderr=subprocess.DEVNULL) as browser:
        try:
            for _ in range(TIMEOUT_SECONDS):
                if browser.poll() is not None:
                    sys.exit("error: Chromium stopped; as root it needs --no-sandbox")
                try:
                    return json.loads(results.get(timeout=1))
                except queue.Empty:
                    continue
            sys.exit("error: the page gave no result")
        finally:
            browser.terminate()
            server.shutdown()


def main() -> None:
    parser = harness.parser(__doc__)
    parser.set_defaults(lines=100)
    add = parser.add_argument
    add("--model", type=Path, default=BENCHES.parent / "models" / "default.byteglot")
    add("--package", type=Path, default=max(BENCHES.parent.glob("dist/*.tgz"), default=None))
    add("--beams", type=int, nargs="+", default=[1, 4])
    add("--chromium", default="chromium", help="the browser's command")
    add("--no-sandbox", action="store_true", help="passed to the browser")
    options = parser.parse_args()
    if options.package is None:
        sys.exit("error: dist/ has no npm package; run cargo xtask dist")

    dev = harness.distinct_pairs(options)
    info = json.loads(harness.run(options.byteglot, "info", options.model, "--json").output)
    size = harness.Size.standard(info["parameters"])
    words = sum(len(source.split()) for source in dev)
    rows = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        site = Path(folder)
        build_site(site, options.package)
        shutil.copy(options.model, site / "model.byteglot")
        harness.run_peer("onnx_model", site, size=asdict(size), folder=folder)
        job = {"from": options.source, "to": options.target, "beams": options.beams}
        job |= {"sources": list(dev), "layers": size.decoder_layers, **asdict(size)}
        (site / "job.json").write_text(json.dumps(job))
        result = run_page(site, [program(options.chromium), *["--no-sandbox"] * options.no_sandbox])
        if "error" in result:
            sys.exit(f"error: in the page: {result['error']}")

        references = harness.write_lines(site / "references.txt", list(dev.values()))
        for run in result["beams"]:
            timings = [(f"onnxruntime-web, {size}", run["peer"], "", "")]
            for members, ours in ((info["members"], run["all"]), (1, run["one"])):
                chrf = harness.chrf(options.byteglot, ours["translations"], references)
                whole = (figure(words / ours["file"]), figure(chrf, 1))
                timings.insert(0, (f"byteglot, members: {members}", ours["singles"], *whole))
            for name, singles, speed, score in timings:
                ratio = figure(sum(singles) / sum(run["one"]["singles"]), 2, "×")
                rows.append([name, str(run["beam"]), *latencies(singles), ratio, speed, score])
    print(f"{harness.machine()}; {len(dev)} sentences, {words} words.\n{result['browser']}")
    single = ["Sentence: median ms", "95th percentile", "Time against one member"]
    harness.print_table(["Engine", "Beam", *single, "Long text: words/s", "chrF"], rows)


if __name__ == "__main__":
    main()
