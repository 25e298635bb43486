"""The generated sets show what they are made to show."""

from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from foldwise.config.dataset import DatasetConfig
from foldwise.read import read_dataset


def accuracy(name, *stages):
    data = read_dataset(name, DatasetConfig(builtin=name))
    return cross_val_score(make_pipeline(*stages), data.X, data.rows.y).mean()


def test_the_checkerboard_defeats_naive_bayes_but_not_a_tree():
    assert accuracy("checkerboard", GaussianNB()) < 0.56
    assert accuracy("checkerboard", DecisionTreeClassifier(random_state=0)) > 0.9


def test_parity_needs_a_tuned_gamma():
    assert accuracy("parity", StandardScaler(), SVC()) < 0.58
    assert accuracy("parity", StandardScaler(), SVC(gamma=1)) > 0.9
