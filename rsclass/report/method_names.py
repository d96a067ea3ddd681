"""Each method's name in a sentence."""

_NAMES = {
    "maxlik": "maximum likelihood",
    "mindist": "minimum distance",
    "mahalanobis": "Mahalanobis distance",
    "mixture": "Gaussian mixtures",
    "knn": "nearest neighbours",
    "random-forest": "a random forest",
    "extra-trees": "extra trees",
    "svm": "a support vector machine",
    "perceptron": "a perceptron",
    "scikit-learn": "a scikit-learn classifier",
    "kmeans": "k-means",
    "fuzzy-kmeans": "fuzzy k-means",
    "isodata": "ISODATA",
}


def method_name(method: object) -> str:
    return _NAMES.get(str(method), str(method))
