"""A learner that misbehaves in ways that every system has. Tests copy it beside a config."""

import faulthandler
import os
import subprocess
import sys
import time
from pathlib import Path

from sklearn.tree import DecisionTreeClassifier

SLEEPER = "import os, time; open(f'{os.getpid()}.pid', 'w').close(); time.sleep(600)"


class Plain(DecisionTreeClassifier):
    def fit(self, X, y):
        print("fitting, 学習")
        with Path("fits.log").open("a") as log:
            log.write(f"{sys.prefix}\n")
        if not Path("mended").exists():
            self.misbehave()
        return super().fit(X, y)

    def misbehave(self):
        pass


class Crashing(Plain):
    def misbehave(self):
        faulthandler._read_null()


class Hanging(Plain):
    def misbehave(self):
        Path(f"{os.getpid()}.pid").touch()
        subprocess.run([sys.executable, "-c", SLEEPER], check=False)


class HangingAtTheSecond(Hanging):
    def misbehave(self):
        if len(Path("fits.log").read_text().splitlines()) > 1:
            super().misbehave()
        time.sleep(5.1)  # long enough for this split to be stored at once
