"""What other tools call their metrics, and which way each one points."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf

from foldwise.score.metrics import Scale
from foldwise.score.names import usual_name

_TITLES = {"percent_error": "MAPE (%)"}


def unbounded(higher_is_better: bool | None, title: str | None = None) -> Scale:
    """A scale with no limits. With no direction, 0 is best."""
    return Scale(higher_is_better=higher_is_better, best=0, range=(-inf, inf), title=title)


@dataclass(frozen=True)
class ToolMetrics:
    """A tool's metrics. One takes foldwise's name only if its definition is the same.

    The others keep their own, and are listed by direction, as patterns with spaces between them.
    """

    renamed: Mapping[str, str]
    higher: str = ""
    lower: str = ""
    zero: str = ""

    def name(self, given: str) -> str:
        renamed = {theirs.lower(): ours for theirs, ours in self.renamed.items()}
        return renamed.get(given.lower()) or (given if self.scale(given) else usual_name(given))

    def scale(self, name: str) -> Scale | None:
        for direction, patterns in ((True, self.higher), (False, self.lower), (None, self.zero)):
            if any(re.fullmatch(one, name, re.IGNORECASE) for one in patterns.split()):
                return unbounded(direction, _TITLES.get(name))
        return None


# R's `Rsquared` and `rsq` are squared correlations, and so not r2. caret's `AUC` is under the
# precision-recall curve in prSummary, and under the ROC curve in multiClassSummary.
CARET = ToolMetrics(
    {"F": "f1", "Rsquared": "rsq", "AUC": "caret_auc"}
    | {"Pos_Pred_Value": "precision", "Neg_Pred_Value": "npv"},
    higher="rsq caret_auc prAUC (Mean_)?Detection_Rate Mean_(F1|AUC|Sensitivity|Specificity) "
    "Mean_(Precision|Recall|Balanced_Accuracy|(Pos|Neg)_Pred_Value)",
)
# yardstick's `pr_auc` uses the trapezoid rule, which average precision does not.
YARDSTICK = ToolMetrics(
    {"rsq_trad": "r2", "mape": "percent_error"},
    higher="rsq ccc iic rpd rpiq gini_coef j_index detection_prevalence gain_capture pr_auc "
    "roc_aun[pu] bal_accuracy",
    lower="percent_error smape mase huber_loss(_pseudo)? poisson_log_loss rmse_relative fall_out "
    "miss_rate brier_class classification_cost",
    zero="mpe msd",
)
# With more classes, its Brier score is half of ours, and its balanced accuracy counts specificity.
YARDSTICK_OF_TWO_CLASSES = replace(
    YARDSTICK,
    renamed={**YARDSTICK.renamed, "brier_class": "brier", "bal_accuracy": "balanced_accuracy"},
)
MLR3 = ToolMetrics(
    {"ce": "error", "bbrier": "brier", "rsq": "r2", "srho": "spearman"},
    higher=r"prauc mauc_\w+ dor gmean gpr tp tn ktau",
    lower="mbrier costs fdr fnr fpr fomr fp fn maxae maxse medse msle sae sse smape",
    zero="bias pbias",
)
# Weka's relative errors are percentages of the error of the training rows' mean.
WEKA = ToolMetrics(
    {"Percent_correct": "accuracy", "Kappa_statistic": "kappa"}
    | {"Weighted_avg_area_under_ROC": "roc_auc"},
    higher=r"Number_correct Num_true_\w+ \w*IR_(precision|recall) \w*area_under_(ROC|PRC) "
    r"\w+_avg_(true_\w+_rate|F_measure|matthews_correlation) SF_\w*entropy_gain KB_\w+",
    lower=r"(Number|Percent)_(incorrect|unclassified) Num_false_\w+ \w*false_\w+_rate "
    r"Relative_absolute_error Root_relative_squared_error SF_\w*scheme_entropy "
    r"\w+_Time_(millis_)?(training|testing) Serialized_Model_Size",
)


def is_scorer(name: str) -> bool:
    """Whether scikit-learn names a scorer so. Of all its scorers, higher is better."""
    if name == "score" or name.startswith("neg_"):
        return True
    from sklearn.metrics import get_scorer_names

    return name in get_scorer_names()
