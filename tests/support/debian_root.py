#!/usr/bin/python3
"""A minimal Debian 12 root for tests, made by debootstrap from this machine's own apt source.

    debian_root.py create FOLDER                                 a fresh root
    debian_root.py run [--bind HERE:THERE]... FOLDER COMMAND...  a command inside it

It needs root. Mounts and processes live in namespaces of their own, so they end with the command,
and removing FOLDER is always safe. The network is this machine's, loopback included.
"""

import argparse
import fcntl
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

SUITE = "bookworm"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rengo-debian-root"
CACHE_SECONDS = 7 * 24 * 3600
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")

# Its arguments: the root, pairs of a source and a target to bind, "--", and the command.
ENTER = """
set -e
root=$1
shift
mount --bind "$root" "$root"
mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"
mount -t tmpfs tmpfs "$root/dev/shm"
mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
while [ "$1" != -- ]; do
  if [ -d "$1" ]; then mkdir -p "$root$2"; else mkdir -p "$root${2%/*}" && touch "$root$2"; fi
  mount --bind "$1" "$root$2"
  shift 2
done
shift
cd "$root"
# Linux gives no user namespace, which some tests need, to a process below the topmost root.
mount --no-mtab --move "$root" /
exec chroot . "$@"
"""


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def apt_sources():
    """Maps each of Debian 12's suites that this machine's apt uses to its address."""
    listing = output(
        "apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)",
        "Identifier: Packages", "Component: main",
    )  # fmt: skip
    suites = (SUITE, f"{SUITE}-updates", f"{SUITE}-security")
    pairs = (line.split(maxsplit=1) for line in reversed(listing.splitlines()))
    sources = {suite: address for suite, address in pairs if suite in suites}
    assert SUITE in sources, f"apt has no source for Debian 12 ({SUITE}); run this on Debian 12"
    return sources


def bootstrap(folder):
    if not shutil.which("debootstrap", path=PATH):
        packages = Path(__file__).resolve().parents[2] / "scripts" / "packages.sh"
        install = 'source "$0" && install_missing debootstrap'
        subprocess.run(["bash", "-c", install, packages], check=True)
    sources = apt_sources()
    print(f"Making a minimal Debian root in {folder}", file=sys.stderr)
    done = subprocess.run(
        ["unshare", "--mount", "debootstrap", "--variant=minbase", SUITE, folder, sources[SUITE]],
        env=os.environ | {"PATH": PATH},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    lines = (f"deb {address} {suite} main\n" for suite, address in sorted(sources.items()))
    (folder / "etc/apt/sources.list").write_text("".join(lines))
    proxies = output("apt-config", "dump", "--no-empty", "Acquire::http", "Acquire::https")
    (folder / "etc/apt/apt.conf.d/90host").write_text(proxies)
    (folder / "etc/dpkg/dpkg.cfg.d/unsafe-io").write_text("force-unsafe-io\n")
    for package in (folder / "var/cache/apt/archives").glob("*.deb"):
        package.unlink()


class DebianRoot:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()

    @classmethod
    def create(cls, folder):
        """Copies the cached root to `folder`, which must be new or empty."""
        assert os.geteuid() == 0, "making a Debian root needs root; run this with sudo"
        root = cls(folder)
        root.folder.mkdir(parents=True, exist_ok=True)
        assert not any(root.folder.iterdir()), f"{folder} is not empty"
        CACHE.mkdir(parents=True, exist_ok=True)
        base, made = CACHE / SUITE, CACHE / f"{SUITE}.made"
        with (CACHE / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not made.exists() or time.time() - made.stat().st_mtime > CACHE_SECONDS:
                made.unlink(missing_ok=True)
                shutil.rmtree(base, ignore_errors=True)
                bootstrap(base)
                made.touch()
            subprocess.run(["cp", "-a", "--reflink=auto", f"{base}/.", root.folder], check=True)
        for name in ("hosts", "resolv.conf"):
            shutil.copyfile(f"/etc/{name}", root.folder / "etc" / name)
        return root

    def path(self, inside):
        """Where this machine sees a path of the root."""
        return self.folder / str(inside).lstrip("/")

    def command(self, *command, binds=None, env=None, cwd="/", own_processes=True):
        """The command line that runs `command` inside, in a clean environment.

        `binds` maps paths here to paths inside. With `own_processes`, whatever the command starts
        ends with it, but only SIGKILL gets through. Without, the process is the command itself,
        and takes any signal.
        """
        variables = {"PATH": PATH, "HOME": "/root", "LANG": "C.UTF-8"}
        variables |= {name: os.environ[name] for name in PROXY_VARIABLES if name in os.environ}
        variables |= env or {}
        line = ["unshare", "--mount"]
        if own_processes:
            line += ["--pid", "--kill-child"]
        line += ["env", f"PATH={PATH}", "sh", "-c", ENTER, "sh", self.folder]
        for here, there in (binds or {}).items():
            line += [Path(here).resolve(), there]
        line += ["--", "env", "-i", "-C", cwd, *(f"{k}={v}" for k, v in variables.items())]
        return [str(word) for word in (*line, *command)]

    def run(self, *command, status=0, stdin="", timeout=3600, **options):
        """Runs a command to its end, and checks its exit status unless that is None."""
        done = subprocess.run(
            self.command(*command, **options),
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
        assert status in (None, done.returncode), (
            f"{command} gave {done.returncode}:\n{done.stdout[-8000:]}{done.stderr[-8000:]}"
        )
        return done

    def install(self, *packages, **options):
        """Installs packages, by name or by a path inside, without what they recommend."""
        self.run("apt-get", "update", "-qq")
        return self.run(
            "apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages,
            env={"DEBIAN_FRONTEND": "noninteractive"}, **options,
        )  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(dest="name", required=True)
    commands.add_parser("create").add_argument("folder")
    run = commands.add_parser("run")
    run.add_argument("--bind", action="append", default=[], metavar="HERE:THERE")
    run.add_argument("folder")
    run.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if arguments.name == "create":
        DebianRoot.create(arguments.folder)
        return
    binds = dict(bind.rsplit(":", 1) for bind in arguments.bind)
    line = DebianRoot(arguments.folder).command(*(arguments.command or ["bash"]), binds=binds)
    os.execvp(line[0], line)


if __name__ == "__main__":
    main()
