from .fit_decay import FitDecay as FitDecay
from .lazy_adam import LazyAdam as LazyAdam
from .riemannian_adam import RiemannianAdam as RiemannianAdam
from .riemannian_poincare_sgd import RiemannianPoincareSGD as RiemannianPoincareSGD
from .riemannian_sphere_sgd import RiemannianSphereSGD as RiemannianSphereSGD
