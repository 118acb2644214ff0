"""The works that the methods paragraph may cite, by their in-text citation."""

REFERENCES = {
    "He et al. 2024": "He, Z., Rao, A., Guo, S., Mokhberian, N. and Lerman, K. (2024). Reading "
    "between the tweets: Deciphering ideological stances of interconnected mixed-ideology "
    "communities. arXiv:2402.01091.",
    "Benjamini and Hochberg 1995": "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false "
    "discovery rate. Journal of the Royal Statistical Society B, 57(1), 289–300.",
    "Blondel et al. 2008": "Blondel, V. D., Guillaume, J.-L., Lambiotte, R. and Lefebvre, E. "
    "(2008). Fast unfolding of communities in large networks. Journal of Statistical Mechanics, "
    "P10008.",
    "Traag et al. 2019": "Traag, V. A., Waltman, L. and van Eck, N. J. (2019). From Louvain to "
    "Leiden: Guaranteeing well-connected communities. Scientific Reports, 9, 5233.",
    "Rao et al. 2021": "Rao, A. et al. (2021). Political partisanship and antiscience attitudes "
    "in online discussions about COVID-19: Twitter content analysis. Journal of Medical Internet "
    "Research, 23(6), e26692.",
    "Jiang et al. 2022": "Jiang, H., Beeferman, D., Roy, B. and Roy, D. (2022). CommunityLM: "
    "Probing partisan worldviews from language models. Proceedings of COLING 2022.",
    "American National Election Studies": "American National Election Studies (2020). 2020 "
    "Exploratory Testing Survey. electionstudies.org/data-center/2020-exploratory-testing-survey",
    "Laurer et al. 2023": "Laurer, M., van Atteveldt, W., Casas, A. and Welbers, K. (2023). "
    "Building efficient universal classifiers with natural language inference. arXiv:2312.17543.",
    "Hu et al. 2021": "Hu, E. J. et al. (2021). LoRA: Low-rank adaptation of large language "
    "models. arXiv:2106.09685.",
    "Loureiro et al. 2022": "Loureiro, D., Barbieri, F., Neves, L., Espinosa Anke, L. and "
    "Camacho-Collados, J. (2022). TimeLMs: Diachronic language models from Twitter. "
    "arXiv:2202.03829.",
    "Angelopoulos et al. 2023": "Angelopoulos, A. N., Bates, S., Fannjiang, C., Jordan, M. I. and "
    "Zrnic, T. (2023). Prediction-powered inference. Science, 382(6671), 669–674.",
    "Barberá 2015": "Barberá, P. (2015). Birds of the same feather tweet together: Bayesian ideal "
    "point estimation using Twitter data. Political Analysis, 23(1), 76–91.",
    "Fay and Herriot 1979": "Fay, R. E. and Herriot, R. A. (1979). Estimates of income for small "
    "places: An application of James-Stein procedures to census data. Journal of the American "
    "Statistical Association, 74(366), 269–277.",
}
