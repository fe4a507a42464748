"""Where corpora are published, and the scores that papers measured by protocols of their own."""

from czbench import PublishedScore

LINDAT = "https://lindat.mff.cuni.cz/repository/server/api/core/bitstreams/handle"
_THESIS = "Szabó 2021"
_VIA = f"as cited by {_THESIS}"
_UNSTATED = f"Not stated by {_THESIS}"

FACEBOOK = [
    PublishedScore(system, "macro-f1", score, protocol, source)
    for system, score, protocol, source in [
        ("RobeCzech, pre-release", 0.8113, "One stratified hold-out", _THESIS),
        ("RobeCzech", 0.8013, "10 folds of its own", f"Straka et al. 2021, {_VIA}"),
        ("Czert-B", 0.7655, "The mean of six runs", f"Sido et al. 2021, {_VIA}"),
        ("Czert-A", 0.7247, "The mean of six runs", f"Sido et al. 2021, {_VIA}"),
        ("MaxEnt", 0.694, _UNSTATED, f"Habernal et al. 2013, {_VIA}"),
        ("SVM", 0.68, _UNSTATED, f"Habernal et al. 2013, {_VIA}"),
    ]
]
CTDC = [
    PublishedScore(system, "micro-f1", score, f"37 categories, {protocol}", source)
    for system, score, protocol, source in [
        ("RobeCzech, pre-release", 0.8946, "5 folds of its own, 300 tokens", _THESIS),
        ("Czert-B", 0.8506, "its own split, 512 tokens", f"Sido et al. 2021, {_VIA}"),
        ("CNN", 0.847, "its own split", f"Lenc and Král 2016, {_VIA}"),
        ("MLP", 0.839, "its own split", f"Lenc and Král 2016, {_VIA}"),
        ("Czert-A", 0.8227, "its own split, 512 tokens", f"Sido et al. 2021, {_VIA}"),
    ]
]
_UNFAIR = "Test consists of corrections to this system, so the figure is unfair to it"
CONTRACTS = [
    PublishedScore(system, "accuracy", score, protocol, _THESIS)
    for system, score, protocol in [
        ("RobeCzech, pre-release", 0.3799, "105 categories; the best of 25 settings on test"),
        ("Hlídač státu's keywords", 0.1787, f"105 categories. {_UNFAIR}"),
        ("RobeCzech, pre-release", 0.6367, "22 main categories; the best of 5 settings on test"),
        ("Hlídač státu's keywords", 0.3203, f"22 main categories. {_UNFAIR}"),
    ]
]
_VECTORS = "Dařena and Süß 2020"
CNEC = [
    PublishedScore(system, "micro-f1", score, f"CNEC 2.0 Extended; {protocol}", source)
    for system, score, protocol, source in [
        ("BiLSTM, fastText", 0.7247, "vectors from 314 million words; the best setting", _VECTORS),
        ("BiLSTM, word2vec", 0.7066, "vectors from 628 million words; the best setting", _VECTORS),
        ("BiLSTM, ready-made word2vec", 0.6816, "vectors from CoNLL 2017", _VECTORS),
        ("BiLSTM, GloVe", 0.65, "vectors from 314 million words; the best setting", _VECTORS),
        ("Demir and Özgür 2014", 0.6472, "word vectors alone", f"as cited by {_VECTORS}"),
        ("Straková et al. 2016", 0.6391, "word vectors alone", f"as cited by {_VECTORS}"),
        ("BiLSTM, no vectors", 0.4983, "word identifiers", _VECTORS),
    ]
]
