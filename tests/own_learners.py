"""Learners as a user would write them. Tests copy this file beside a config."""

import os
import signal
import subprocess
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier


class Counting(ClassifierMixin, BaseEstimator):
    """A randomised tree that notes each fit in fits.log, and misbehaves on request."""

    def __init__(self, tag="", depth=3, seconds=0, fault=None, random_state=None):
        self.tag = tag
        self.depth = depth
        self.seconds = seconds
        self.fault = fault
        self.random_state = random_state

    def fit(self, X, y):
        with Path("fits.log").open("a") as log:
            log.write(f"{self.tag} {X.shape[1]}\n")
        time.sleep(self.seconds)
        if not Path("mended").exists():
            self._misbehave()
        tree = DecisionTreeClassifier(
            max_depth=self.depth, splitter="random", random_state=self.random_state
        )
        self.tree_ = tree.fit(X, y)
        self.classes_ = self.tree_.classes_
        return self

    def predict(self, X):
        return self.tree_.predict(X)

    def predict_proba(self, X):
        is_broken = self.fault == "nan" and not Path("mended").exists()
        return self.tree_.predict_proba(X) * (np.nan if is_broken else 1)

    def _misbehave(self):
        if self.fault == "raise":
            raise ZeroDivisionError("no luck")
        if self.fault == "third" and Path("fits.log").read_text().count(f"{self.tag} ") == 3:
            raise ValueError("just this once")
        if self.fault == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        if self.fault == "memory":
            os.kill(os.getpid(), signal.SIGKILL)  # as the kernel does
        if self.fault == "exit":
            os._exit(0)
        if self.fault == "hang":
            subprocess.run(["sleep", "600"], check=False)
        if self.fault == "warn":
            warnings.warn("mind the gap", stacklevel=1)


class OnlyPredict:
    def get_params(self, deep=True):
        return {}

    def set_params(self):
        return self

    def fit(self, X, y):
        self.tree = DecisionTreeClassifier(random_state=0).fit(X, y)
        self.shortcut = lambda: None  # which skops cannot save
        return self

    def predict(self, X):
        return self.tree.predict(X)
