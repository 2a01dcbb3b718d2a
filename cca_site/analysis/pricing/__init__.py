"""What model requests cost. Only `cca prices`, which shows and updates price lists, needs more than these names.

Other packages import only: costs, price_list, price_sync.
"""

from cca_site.analysis.pricing.costs import FREE, PICO, UNNAMED, Cost, Price, Prices

__all__ = ["FREE", "PICO", "UNNAMED", "Cost", "Price", "Prices"]
