"""The chapter's displayed equations, as printed."""

EQUATIONS = {
    "3.84": r"""
        p(s,s^*) = \frac{c \alpha \cdot \exp \left( \!-\!\left[ \frac{\alpha /2}{\gamma ^2-1}
        \left( \gamma s^2 + \gamma {s^*}^2 - 2 s s^*\right) \right] ^c\right) }{\pi \varGamma
        (1/c)(1-\gamma ^2)^{1/2}} ,
    """,
    "3.85": r"""
        \varphi (s,s^*) = \frac{2c (\alpha /2)^c}{(\gamma ^2-1)^c} \left( \gamma s^2 + \gamma
        (s^*)^2 - 2ss^*\right) ^{c-1} (\gamma s^* -s).
    """,
    "3.86": r"""
        \kappa&= \mathrm{E}\left[ |\varphi (s)|^2\right] = \frac{c^2 \varGamma (2/c)}{(1-\gamma
        ^2) \varGamma ^2(1/c)},
    """,
    "3.87": r"""
        \xi&= \mathrm{E}\left[ (\varphi ^*(s))^2\right] = -\frac{c^2 \gamma \varGamma
        (2/c)}{(1-\gamma ^2) \varGamma ^2(1/c)} = - \gamma \kappa ,
    """,
    "3.88": r"""
        \eta&= \mathrm{E}\left[ |s|^2 |\varphi (s)|^2\right] = \frac{(c+1) \cdot (2-\gamma
        ^2)}{2 (1-\gamma ^2)} ,
    """,
    "3.89": r"""
        \beta&= \mathrm{E}\left[ s^2 (\varphi ^*(s))^2\right] =\frac{(c+1) \cdot (2-3 \gamma
        ^2)}{2 (1-\gamma ^2)} .
    """,
    "3.90": r"""
        {{\mathrm{var}}}(\hat{G}_{ii})&\ge \frac{1}{L (\mathring{\eta }_i-1)},
    """,
    "3.91": r"""
        {{\mathrm{var}}}(\hat{G}_{ij})&\ge \frac{1}{L} \frac{\mathring{\kappa
        }_j}{\mathring{\kappa }_i \mathring{\kappa }_j -1}.
    """,
    "3.92": r"""
        \varphi ^*(y,y^*)&=\varphi ^*(\hat{y},\hat{y}^*) + \frac{\partial \varphi ^*}{\partial
        y} \Delta y + \frac{\partial \varphi ^*}{\partial y^*} \Delta y^* + \frac{1}{2}\left(
        \frac{\partial ^2 \varphi ^*}{(\partial y)^2} (\Delta y)^2 + \frac{\partial ^2 \varphi
        ^*}{(\partial y^*)^2} (\Delta y^*)^2\right) \nonumber \\&\quad + \frac{\partial ^2
        \varphi ^*}{\partial y \partial y^*} \Delta y \Delta y^* + \ldots \nonumber \\&= \varphi
        ^*(\hat{y},\hat{y}^*) + \varpi (y,y^*) \Delta y + \vartheta (y,y^*) \Delta y^* \nonumber
        \\&\quad +\frac{1}{2}\left( \nu (y,y^*) (\Delta y)^2 + \zeta (y,y^*) (\Delta
        y^*)^2\right) + \epsilon (y,y^*) \Delta y \Delta y^* + \ldots
    """,
    "3.93": r"""
        \rho _i&=\mathrm{E}\left[ \varpi _i(s_i) s_i^2\right] , \qquad \delta _i =
        \mathrm{E}\left[ \vartheta _i(s_i) s_i^* s_i\right] ,
    """,
    "3.94": r"""
        \kappa _i&=\mathrm{E}\left[ \vartheta _i(s_i)\right] , \qquad \quad \quad \xi _i =
        \mathrm{E}\left[ \varpi _i(s_i)\right] ,
    """,
    "3.95": r"""
        \omega _i&=\mathrm{E}\left[ \nu _i(s_i) s_i\right] , \qquad \quad \tau _i
        =\mathrm{E}\left[ \zeta _i(s_i) s_i\right] ,
    """,
    "3.96": r"""
        \lambda _i&= \mathrm{E}\left[ \epsilon _i(s_i) s_i\right] , \qquad \quad \gamma _i =
        \mathrm{E}[s_i^2].
    """,
    "3.97": r"""
        \rho _i C_{ii} + \delta _i C_{ii}^* + C_{ii} = - (\kappa _i + \lambda _i )\left[
        {\mathbf R}_{-1}\right] _{ii} - (\xi _i + \frac{1}{2}\omega _i) \left[ \bar{{\mathbf
        R}}_{-1}\right] _{ii} - \frac{1}{2}\tau _i \left[ \bar{{\mathbf R}}_{-1}\right] _{ii}^*.
    """,
    "3.98": r"""
        \gamma _j \xi _i C_{ij} + \kappa _i C_{ij}^* + C_{ji}&= - \kappa _i \left[ {\mathbf
        R}_{-1}\right] _{ij}^* - \xi _i \left[ \bar{{\mathbf R}}_{-1}\right] _{ij},\nonumber \\
        \gamma _i \xi _j C_{ji} + \kappa _j C_{ji}^* + C_{ij}&= - \kappa _j \left[ {\mathbf
        R}_{-1}\right] _{ji}^* - \xi _j \left[ \bar{{\mathbf R}}_{-1}\right] _{ji}.
    """,
    "3.99": r"""
        \mathfrak {R}{C_{ii}}&= - \frac{(\kappa _i + \lambda _i)\left[ {\mathbf R}_{-1}\right]
        _{ii} + (\xi _i + \frac{1}{2}(\omega _i + \tau _i) )\left[ \mathfrak {R}\bar{{\mathbf
        R}}_{-1}\right] _{ii}}{\rho _i + 1 + \delta _i}, \nonumber \\ \mathfrak {I}{C_{ii}}&= -
        \frac{(\xi _i + \frac{1}{2}(\omega _i - \tau _i) )\left[ \mathfrak {I}\bar{{\mathbf
        R}}_{-1}\right] _{ii}}{\rho _i + 1 - \delta _i}.
    """,
    "3.100": r"""
        \mathfrak {R}{C_{ij}}&=\frac{(\kappa _j - \kappa _i ( \gamma _i \xi _j + \kappa _j))
        \left[ \mathfrak {R}{\mathbf R}_{-1}\right] _{ij} + ( \xi _j - \xi _i (\gamma _i \xi _j
        +\kappa _j)) \left[ \mathfrak {R}\bar{{\mathbf R}}_{-1}\right] _{ij}}{(\gamma _j \xi
        _i+\kappa _i)(\gamma _i \xi _j + \kappa _j)- 1}, \nonumber \\ \mathfrak
        {I}{C_{ij}}&=\frac{(\kappa _j + \kappa _i ( \gamma _i \xi _j - \kappa _j) )\left[
        \mathfrak {I}{\mathbf R}_{-1}\right] _{ij} + ( \xi _j - \xi _i (\gamma _i \xi _j -\kappa
        _j)) \left[ \mathfrak {I}\bar{{\mathbf R}}_{-1}\right] _{ij}}{(\gamma _j \xi _i-\kappa
        _i)(\gamma _i \xi _j - \kappa _j)- 1}.
    """,
}
