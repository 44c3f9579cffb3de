"""Two published ensembles against scikit-learn and oneDAL. The loss is the test error rate."""

import report
from context import Context

# data set: (the peers' job, our function, its arguments)
EXPERIMENTS = {
    "imdb500": (
        "sentiment_blend",
        "ens_blend_fit",
        """ARRAY['random_forest(n_estimators=100)', 'extra_trees(n_estimators=100)',
                 'logistic_regression(C=0.01, scale=false)', 'bernoulli_nb(binarize=0)',
                 'linear_svm'],
           meta => 'mlp(hidden_layer_sizes=[128,64,32], alpha=0.001)',
           use_probabilities => false""",
    ),
    "breast_cancer": (
        "breast_cancer_stack",
        "ens_stack_fit",
        "ARRAY['random_forest(n_estimators=100)', 'gradient_boosting(n_estimators=100, "
        "max_depth=3, learning_rate=0.1, early_stopping=false)', 'svm'], "
        "meta => 'logistic_regression', folds => 5",
    ),
}


def run(context: Context) -> None:
    real = {data.name: data for data in context.real}
    rows, scoring = [], []
    for name, (job, function, arguments) in EXPERIMENTS.items():
        if name not in real:
            print(f"Skipping {job}: no data folder has {name}.")
        elif context.wants(real[name]):
            ours = context.fit(function, real[name], arguments, "error_rate")
            for peer in ("scikit-learn", "onedal"):
                theirs = context.peers.run(job, peer, real[name], "train")
                rows.append(report.Comparison(job, name, peer, ours, theirs))
            if context.database:
                ours = ours._replace(seconds=context.database.scoring_microseconds(real[name]))
            theirs = context.peers.run(job, "scikit-learn", real[name], "test", threads=1)
            scoring.append(report.Comparison(job, name, "scikit-learn", ours, theirs))
    report.comparisons("Published ensembles: the loss is the test error rate", rows)
    report.comparisons("Scoring them on one core", scoring, unit="µs/row")
